"""Reporting a missing model, vault or folder. Recall carries on without them, so nobody would notice."""

from afterword.home import Home
from afterword.home.notices import clear_fault, report_fault
from afterword.models.encoder.models import model_problem
from afterword.store.vault import mount
from afterword.store.vault.folders import roots


def report_missing(home: Home) -> None:
    """Record a fault for each that is missing, and take back the fault of one that has returned."""
    problem = model_problem(home.config.encoder, thorough=False)
    missing = [str(root.path) for root in roots(home) if root.place == "folder" and not root.path.is_dir()]
    messages = {
        "vault": mount.problem(home),
        "model": problem and f"{problem} Until then, recall uses keywords alone.",
        "folders": missing and f"{missing[0]} is missing; mount it, or use `afterword folders remove`.",
    }
    for stage, message in messages.items():
        if message:
            report_fault(home, stage, str(message))
        else:
            clear_fault(home, stage)
