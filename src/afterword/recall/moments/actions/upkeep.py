"""What triggers and checks learn from the archive, between sessions."""

from afterword.recall.moments.actions.busy_files import count_busy_files
from afterword.recall.moments.actions.trial import try_checks
from afterword.store.archive import Archive
from afterword.store.index.index import Index

_LATEST = 20


def study_archive(index: Index) -> None:
    """Try new checks, and find the busy files of the projects that were lately worked on."""
    try_checks(index)
    if index.notes(having="files", limit=1):
        for project in {session.project for session in Archive(index.home).sessions(limit=_LATEST)}:
            if project:
                count_busy_files(index.home, project)
