"""A run's figures as JSON and CSV."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from facedouble.metrics.bench.files import write_json, write_text
from facedouble.metrics.bench.results import Results, Row, Table
from facedouble.metrics.catalogue import ALL, FORMAT

_FORMULA_STARTS = ("=", "+", "-", "@")


def export(results: Results) -> None:
    write_json(results.output / "results.json", results.as_json())
    cases = (
        {"method": each.method, "case": each.case, "clip": each.clip, "tags": " ".join(each.tags)}
        | each.values
        | {"error": each.error}
        for each in results.outcomes
    )
    write_text(results.output / "results.csv", as_csv(cases))
    summary = (_summary(table, row) for table in results.tables for row in table.rows)
    write_text(results.output / "summary.csv", as_csv(summary))


def as_csv(rows: Iterable[dict[str, Any]]) -> str:
    cells = [{key: _inert(value) for key, value in row.items()} | {"format": FORMAT} for row in rows]
    writer = csv.DictWriter(text := io.StringIO(), list(cells[0]))
    writer.writeheader()
    writer.writerows(cells)
    return text.getvalue()


def _summary(table: Table, row: Row) -> dict[str, Any]:
    cells: dict[str, Any] = {"split": table.split, "method": row.method, "cases": table.cases, "failed": row.failed}
    for metric in ALL:
        estimate = row.estimates[metric.key]
        low, high = (estimate and estimate.interval) or (None, None)
        cells |= {metric.key: row.value(metric.key), f"{metric.key}_low": low, f"{metric.key}_high": high}
    return cells | {"average_rank": row.average_rank}


def _inert(value: Any) -> Any:
    """A spreadsheet would run a file's name that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS) else value
