"""A quick report that tests nothing and starts nothing."""

import time
from dataclasses import asdict
from typing import Any

from afterword.home import Home
from afterword.home.notices import faults
from afterword.hosts import wiring
from afterword.learn import capture
from afterword.learn.dream.report import last_report
from afterword.models import llm
from afterword.runtime import control
from afterword.store.index.index import Index
from afterword.text.plain import plural


def status(home: Home) -> dict[str, Any]:
    """Notes, processes, the queue, the last dream, spend for the last week, and faults, as JSON values."""
    index, settings, dream = Index(home).status(), home.config.llm, last_report(home)
    return {
        "home": str(home.root),
        "notes": index.notes,
        "folders": len(home.config.vault.folders),
        "passages_to_embed": index.pending,
        "encoder": None if index.model_problem else home.config.encoder.model,
        "hosts": wiring.wired_hosts(home),
        **control.running(home),
        "capture": asdict(capture.status(home)),
        "dream": {"time": dream.time, "batch": dream.batch, "summary": dream.summary()} if dream else None,
        "llm": {
            "backend": settings.backend,
            "daily_calls": settings.daily_calls,
            "daily_tokens": settings.daily_tokens,
            "spend": [{**asdict(day), "tokens": day.tokens} for day in llm.spend(home, days=7)],
        },
        "faults": faults(home),
    }


def describe(report: dict[str, Any]) -> list[tuple[str, str]]:
    """The report as labelled lines."""
    queue, dream, model = report["capture"], report["dream"], report["llm"]
    today, earlier = model["spend"][0], [day for day in model["spend"][1:] if day["calls"]]
    notes = f"{report['notes']:,}" + (
        f", with {plural(report['folders'], 'folder')}" if report["folders"] else ""
    )
    if report["encoder"] in (None, "none"):
        notes += "; keywords only"
    elif report["passages_to_embed"]:
        notes += f"; {plural(report['passages_to_embed'], 'passage')} to embed"
    processes = [f"{name} (pid {report[name]})" for name in ("service", "worker") if report[name]]
    last = f"last {ago(queue['last_capture'])}" if queue["last_capture"] else "none yet"
    calls = f"{today['calls']} of {model['daily_calls']} calls"
    return [
        ("Home", report["home"]),
        ("Notes", notes),
        ("Hosts", ", ".join(report["hosts"]) or "none; run `afterword setup`"),
        ("Running", ", ".join(processes) or "nothing; the next hook starts the service"),
        (
            "Capture",
            f"{'paused' if queue['paused'] else last}; {plural(queue['archived'], 'session')} archived",
        ),
        ("Queue", f"{plural(queue['spooled'], 'event')} unread, {queue['waiting']:,} waiting for the model"),
        ("Dream", f"last {ago(dream['time'])}. {dream['summary']}" if dream else "none yet"),
        ("Model", model["backend"]),
        (
            "Today",
            f"{calls}, {today['tokens']:,} of {model['daily_tokens']:,} tokens",
        ),
        *(("", f"{day['day']}: {plural(day['calls'], 'call')}, {day['tokens']:,} tokens") for day in earlier),
        *(("Broken", f"{stage}: {message}") for stage, message in report["faults"].items()),
    ]


def ago(moment: float) -> str:
    """`3 hours ago`."""
    seconds = time.time() - moment
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{plural(int(seconds // length), unit)} ago"
    return "just now"
