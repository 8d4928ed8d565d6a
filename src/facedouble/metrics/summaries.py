"""What the commands print for people."""

from typing import TYPE_CHECKING

from facedouble.metrics.catalogue import ALL, Values, missing_by_reason
from facedouble.metrics.evaluating import SetScore
from facedouble.metrics.scores import Score
from facedouble.tracking.track import describe

if TYPE_CHECKING:
    from facedouble.metrics.bench.manifest import Manifest
    from facedouble.metrics.bench.results import Results


def score_lines(score: Score | SetScore) -> list[str]:
    lines = _columns({"": score.values})[1:] + _missing(score.missing)
    if isinstance(score, Score):
        lost = f"; the face is LOST on {describe(score.lost)}" if score.lost else ""
        return [f"Frames scored: {score.frames}{lost}.", *lines]
    return [f"Clips scored: {len(score.clips)}.", *lines, *_troubles(score.failed, score.skipped)]


def manifest_lines(manifest: "Manifest") -> list[str]:
    lines = [f"{clip.name}: {', '.join(clip.tags) or 'no tags'}" for clip in manifest.clips]
    lines += [f"Left out: {reason}" for reason in manifest.skipped]
    return [*lines, f"Clips: {len(manifest.clips)}. Cases: {len(manifest.cases)}. Protocol: {manifest.protocol}."]


def results_lines(results: "Results") -> list[str]:
    rows = {row.method: {key: row.value(key) for key in row.estimates} for row in results.tables[0].rows}
    failed = {f"{outcome.case} ({outcome.method})": str(outcome.error) for outcome in results.failures}
    notes = _missing(results.missing) + _troubles(failed, results.skipped)
    return [*_columns(rows), *notes, f"Report: {results.report}"]


def _columns(columns: dict[str, Values]) -> list[str]:
    """A line of names, then one for each metric that any column has."""
    width = max(8, *map(len, columns)) + 2
    lines = [" " * 17 + "".join(name.rjust(width) for name in columns)]
    for metric in ALL:
        values = [column.get(metric.key) for column in columns.values()]
        if any(value is not None for value in values):
            figures = "".join(metric.text(value).rjust(width) for value in values)
            lines.append(f"{metric.heading:17}{figures}  {metric.unit}")
    return lines


def _missing(missing: dict[str, str]) -> list[str]:
    return [f"No {titles}: {reason}." for reason, titles in missing_by_reason(missing).items()]


def _troubles(failed: dict[str, str], skipped: dict[str, str]) -> list[str]:
    lines = [f"FAILED, and counted as lost: {name}. {reason}" for name, reason in failed.items()]
    return lines + [f"Left out: {name}. {reason}" for name, reason in skipped.items()]
