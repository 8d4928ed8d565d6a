"""The papers' table, for all cases and for each tag: means, confidence intervals and average ranks."""

from collections import defaultdict

import numpy as np
from scipy.stats import rankdata

from facedouble.metrics.bench.results import Estimate, Outcome, Row, Table
from facedouble.metrics.catalogue import ALL, LOST, OF_A_CLIP, Values
from facedouble.metrics.frechet import Describer
from facedouble.metrics.scores import mean_of

_RESAMPLINGS = 2000  # the ends of a 95% interval then rest on 50 each
_FIRST = ("easy", "hard")


def tables_of(outcomes: list[Outcome], describer: Describer, seed: int) -> list[Table]:
    tags = sorted({tag for outcome in outcomes for tag in outcome.tags}, key=lambda tag: (tag not in _FIRST, tag))
    splits = [("all", outcomes), *((tag, [each for each in outcomes if tag in each.tags]) for tag in tags)]
    return [_table(split, members, describer, seed) for split, members in splits]


def interval(by_clip: list[list[float]], seed: int) -> tuple[float, float] | None:
    """The percentile bootstrap of the mean. It draws whole clips, as a clip's easy and hard cases go together."""
    if len(by_clip) < 2:
        return None
    sums, counts = np.array([(sum(values), len(values)) for values in by_clip]).T
    draws = np.random.default_rng(abs(seed)).integers(len(by_clip), size=(_RESAMPLINGS, len(by_clip)))
    low, high = np.percentile(sums[draws].sum(axis=1) / counts[draws].sum(axis=1), [2.5, 97.5])
    return float(low), float(high)


def average_ranks(contenders: list[Values]) -> list[float]:
    """Over the metrics that all of them have; 1 is the best, and ties share. Lost frames already weigh on each."""
    ranks = [
        rankdata(metric.sign * np.array(column))
        for metric in ALL
        if metric is not LOST and None not in (column := [values.get(metric.key) for values in contenders])
    ]
    return np.mean(ranks, axis=0).tolist()


def _table(split: str, outcomes: list[Outcome], describer: Describer, seed: int) -> Table:
    by_method = defaultdict(list)
    for outcome in outcomes:
        by_method[outcome.method].append(outcome)
    estimates = [_estimates(own, describer, seed) for own in by_method.values()]
    ranks = average_ranks([{key: each.value if each else None for key, each in own.items()} for own in estimates])
    rows = [
        Row(method, sum(outcome.record is None for outcome in own), estimated, rank)
        for (method, own), estimated, rank in zip(by_method.items(), estimates, ranks, strict=True)
    ]
    return Table(split, len(outcomes) // len(rows), rows)


def _estimates(outcomes: list[Outcome], describer: Describer, seed: int) -> dict[str, Estimate | None]:
    estimates: dict[str, Estimate | None] = {}
    for metric in OF_A_CLIP:
        by_clip = defaultdict(list)
        for outcome in outcomes:
            if (value := outcome.values[metric.key]) is not None:
                by_clip[outcome.clip].append(value)
        mean = mean_of([outcome.values for outcome in outcomes], metric.key)
        estimates[metric.key] = None if mean is None else Estimate(mean, interval(list(by_clip.values()), seed))
    distances, _ = describer.distances([outcome.record.described for outcome in outcomes if outcome.record])
    return estimates | {key: None if value is None else Estimate(value, None) for key, value in distances.items()}
