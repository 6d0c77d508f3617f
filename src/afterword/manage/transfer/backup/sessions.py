"""Restoring archived sessions. Nothing that was erased here comes back."""

from pathlib import Path

from afterword.home import Home
from afterword.manage.transfer.items import Report
from afterword.store.archive import catalogue, exported, files


def restore_session(home: Home, copy: Path, report: Report) -> None:
    """Add a session's file, or the turns at its end that the home lacks. The export's state is attached."""
    key = next(files.read_lines(copy), {}).get("key")
    if not isinstance(key, str):
        report.skip("a session", "its file was already damaged when it was exported")
        return
    path = files.path_of(home, key)
    with home.lock("archive"):
        known = catalogue.checked(home, key)
        if catalogue.erased_turns(home, key) and not known:
            report.skip(key, "it was erased here")
            return
        if known is None:
            exported.add_session(home, key, copy)
            report.sessions.added += 1
        elif any(line.get("number", 0) > known.turns for line in files.read_lines(copy)):
            files.append(
                path, (line for line in files.read_lines(copy) if line.get("number", 0) > known.turns)
            )
            report.sessions.updated += 1
        else:
            report.sessions.unchanged += 1
        catalogue.checked(home, key)
        exported.merge_progress(home, key)
