"""The geometry of the Health page's charts, which the template draws as SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from afterword.models.llm import Spend

_WIDTH, _HEIGHT = 100, 120
_MOST_RUNS = 60
_MEASURES = (
    (("methods", "whole", "top4"), "Right note in the top four", "Higher is better."),
    (("methods", "whole", "first"), "Right note first", "Higher is better."),
    (("injected",), "Right note injected", "After the gate. Higher is better."),
    (("wrong",), "Wrong injections", "Lower is better."),
)


@dataclass(frozen=True)
class Point:
    """One run's estimate of a share, with its interval, and its place along the chart."""

    x: float
    day: date
    questions: int
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Trend:
    """One measure over the evaluation runs, oldest first."""

    title: str
    remark: str
    points: list[Point]


@dataclass(frozen=True)
class Bar:
    """One day's model calls."""

    x: float
    height: float
    spend: Spend


def trends(runs: Sequence[Mapping[str, Any]]) -> list[Trend]:
    """A trend for each measure that some run has. Runs are evenly spaced, whenever they were made."""
    runs, found = runs[-_MOST_RUNS:], []
    for path, title, remark in _MEASURES:
        points = [
            Point(
                round((number / (len(runs) - 1) if len(runs) > 1 else 0.5) * _WIDTH, 1),
                date.fromtimestamp(run["time"]),
                run["questions"],
                *(estimate[key] for key in ("mean", "low", "high")),
            )
            for number, run in enumerate(runs)
            if (estimate := _at(run, path)) and estimate["count"]
        ]
        if points:
            found.append(Trend(title, remark, points))
    return found


def spend_bars(days: Sequence[Spend], span: int, cap: int) -> tuple[list[Bar], float]:
    """A bar for each day with calls in the last `span` days, and the height at which the cap lies."""
    top = max(cap, *(day.calls for day in days), 1)
    first = date.today() - timedelta(span - 1)
    bars = [
        Bar((date.fromisoformat(day.day) - first).days / span * _WIDTH, day.calls / top * _HEIGHT, day)
        for day in days
        if day.calls
    ]
    return bars, cap / top * _HEIGHT


def _at(run: Any, path: Sequence[str]) -> Any:
    for key in path:
        run = run.get(key) if run else None
    return run
