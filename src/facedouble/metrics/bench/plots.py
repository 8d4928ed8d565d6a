"""Lays out a case's likeness over time, for the report to draw."""

from dataclasses import dataclass

from facedouble.metrics.scores import Score

WIDTH, HEIGHT = 1000, 80  # of the area inside the axes

_STEPS = 20  # the vertical axis ends on twentieths


@dataclass(frozen=True)
class Plot:
    lines: dict[str, list[tuple[float, float]]]  # "portrait" and "actor"; y grows downwards
    gaps: list[tuple[float, float]]  # the left edge and width of each run of lost frames
    frames: tuple[int, int]  # at the left and right edges
    cosines: tuple[float, float]  # at the bottom and top


def cosine_range(scores: list[Score]) -> tuple[float, float]:
    """One range for all plots, so that they can be compared by eye."""
    cosines = [cosine for score in scores for _, *both in score.likeness for cosine in both if cosine is not None]
    low, high = min(cosines, default=0.0), max(cosines, default=1.0)
    return low * _STEPS // 1 / _STEPS, min(high * _STEPS // 1 + 1, _STEPS) / _STEPS


def plot_of(score: Score, cosines: tuple[float, float]) -> Plot | None:
    if not score.likeness:
        return None
    first, last = score.span
    step = WIDTH / (last - first + 1)

    def place(number: int, cosine: float) -> tuple[float, float]:
        share = (cosine - cosines[0]) / max(cosines[1] - cosines[0], 1 / _STEPS)
        return round((number - first + 0.5) * step, 1), round(HEIGHT * (1 - share), 1)

    lines = {
        "portrait": [place(number, cosine) for number, cosine, _ in score.likeness if cosine is not None],
        "actor": [place(number, cosine) for number, _, cosine in score.likeness if cosine is not None],
    }
    gaps = [(round((start - first) * step, 1), round((end - start + 1) * step, 1)) for start, end in score.lost]
    return Plot(lines, gaps, score.span, cosines)
