"""Results over time, and the daily run that notices when recall gets worse."""

import json
import time
from dataclasses import asdict
from typing import Any

from afterword.home import Home
from afterword.home.marks import get_mark, set_mark
from afterword.home.notices import clear_fault, report_fault
from afterword.manage.evals.measure import Result, answerable, measure
from afterword.manage.evals.stats import is_clear_loss
from afterword.recall.ranking.recaller import Recaller

STAGE = "recall quality"
_BASELINE = "evals.baseline"
_KEPT_RUNS = 400
_DAY = 86400
_DETAILS = ("misses", "wrongly_injected", "in_top4")


def history(home: Home) -> list[dict[str, Any]]:
    """The figures of each past run, oldest first."""
    return [
        json.loads(summary) for (summary,) in home.db.execute("SELECT summary FROM eval_runs ORDER BY time")
    ]


def record(home: Home, result: Result, *, accept: bool = False) -> str:
    """Store a run, and return the fault that it shows, or "".

    A run is compared with the best so far, so that a slow slide counts too. `accept` makes it the new best.
    """
    summary = {key: value for key, value in asdict(result).items() if key not in _DETAILS}
    baseline: dict[str, bool] = get_mark(home, _BASELINE, {})
    pairs = [(baseline[key], now) for key, now in result.in_top4.items() if key in baseline]
    lost, gained = pairs.count((True, False)), pairs.count((False, True))
    fault = ""
    if is_clear_loss(lost, gained) and not accept:
        fault = (
            f"Recall has got worse: {lost} of {len(pairs)} test questions no longer find their note. "
            "`afterword eval run --json` gives the causes, and `--accept` takes this as the new level."
        )
    with home.transaction() as db:
        db.execute("INSERT INTO eval_runs VALUES (?, ?)", (result.time, json.dumps(summary)))
        db.execute("DELETE FROM eval_runs WHERE rowid <= last_insert_rowid() - ?", (_KEPT_RUNS,))
        is_best = accept or gained >= lost
        set_mark(
            home,
            _BASELINE,
            {k: now if is_best else baseline.get(k, now) for k, now in result.in_top4.items()},
        )
        if fault:
            report_fault(home, STAGE, fault)
        else:
            clear_fault(home, STAGE)
    return fault


def run_due(recaller: Recaller) -> None:
    """Repeat the run once a day where there are questions, but not while vectors are still filling in."""
    home = recaller.home
    last = home.db.execute("SELECT max(time) FROM eval_runs").fetchone()[0] or 0
    if time.time() - last < _DAY or not answerable(recaller.store):
        return
    status = recaller.index.status()
    if not status.pending or status.model_problem or home.config.encoder.model == "none":
        record(home, measure(recaller))
