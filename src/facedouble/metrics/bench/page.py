"""The HTML report: one file, with no script and nothing fetched."""

import base64
from dataclasses import dataclass

from facedouble.metrics.bench import plots
from facedouble.metrics.bench.files import write_text
from facedouble.metrics.bench.results import Outcome, Results, Table, strip_path
from facedouble.metrics.bench.tables import average_ranks
from facedouble.metrics.catalogue import ALL, FORMAT, LOST, Metric, missing_by_reason
from facedouble.pages import render_page
from facedouble.provenance import Delivery
from facedouble.tracking.track import describe

MOST_SHOWN = 100  # results with pictures, at about 100 kB each


@dataclass(frozen=True)
class Card:
    outcome: Outcome
    picture: str  # the strip's labelled JPEG, byte for byte, in base 64
    plot: plots.Plot | None


def publish_page(results: Results) -> None:
    with Delivery(results.report, [results.report], [], overwrite=True) as delivery:
        write_text(delivery.scratch_output, _page(results))
        delivery.publish([delivery.scratch_output], engine="bench")


def worst_first(outcomes: list[Outcome]) -> list[Outcome]:
    """Failures, then by the share of lost frames, then by average rank among all results."""
    ranks = average_ranks([outcome.values for outcome in outcomes])
    badness = [(bool(each.error), each.values[LOST.key], rank) for each, rank in zip(outcomes, ranks, strict=True)]
    return [outcomes[index] for index in sorted(range(len(outcomes)), key=badness.__getitem__, reverse=True)]


def _page(results: Results) -> str:
    cosines = plots.cosine_range([outcome.record.score for outcome in results.outcomes if outcome.record])
    scored = [outcome for outcome in worst_first(results.outcomes) if outcome.record]
    return render_page(
        __package__,
        "report.html.jinja",
        results=results,
        metrics=[metric for metric in ALL if metric.key not in results.missing],
        missing=missing_by_reason(results.missing),
        cards=[_card(outcome, results, cosines) for outcome in scored[:MOST_SHOWN]],
        scored=len(scored),
        best=_best,
        describe=describe,
        width=plots.WIDTH,
        height=plots.HEIGHT,
        version=FORMAT,
    )


def _card(outcome: Outcome, results: Results, cosines: tuple[float, float]) -> Card:
    assert outcome.record
    picture = base64.b64encode(strip_path(results.output, outcome.method, outcome.case).read_bytes()).decode()
    return Card(outcome, picture, plots.plot_of(outcome.record.score, cosines))


def _best(table: Table, metric: Metric) -> str | None:
    """The best figure as it is printed, unless all methods share it."""
    values = [value for row in table.rows if (value := row.value(metric.key)) is not None]
    if len(set(map(metric.text, values))) < 2:
        return None
    return metric.text(min(values, key=lambda value: metric.sign * value))
