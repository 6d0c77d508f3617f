"""`import`: find out what a path holds, and store it."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from afterword.home.errors import InputError, LimitError
from afterword.home.projects import scope_at
from afterword.hosts.registry import HOSTS
from afterword.learn.recurrences.past import search_past
from afterword.manage.transfer import chats, json_stream, zips
from afterword.manage.transfer.backup.layout import MANIFEST
from afterword.manage.transfer.formats import note_folders, notion
from afterword.manage.transfer.formats.json_files import JsonFile
from afterword.manage.transfer.items import Chat, Item, Page, Report
from afterword.manage.transfer.members import Member, list_members, reason_for
from afterword.manage.transfer.pages import PageImporter
from afterword.recall.ranking.recaller import Recaller
from afterword.store.archive import search
from afterword.store.vault.folders import roots

Progress = Callable[[int, int], None]
_INDEX_EVERY = 20_000_000
"""Bytes. Indexing along the way keeps the progress bar honest, and a stopped import searchable."""
_DATABASE = ".db"
_JSON = (".json", ".jsonl", ".ndjson")
_OTHER_ARCHIVES = (".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".7z", ".rar")


@dataclass(frozen=True)
class Chosen:
    """The project that the user named for what is imported. None means everywhere."""

    project: str | None


def import_path(
    recaller: Recaller, path: Path, chosen: Chosen | None = None, progress: Progress | None = None
) -> Report:
    """Import a file, a folder or a zip. No model is called, and doing it again adds nothing.

    `progress` is told the bytes done and in all. Raises `InputError` if nothing there is recognised.
    """
    home, report = recaller.home, Report(batch=f"import-{time.time_ns() // 1_000_000:x}")
    with ExitStack() as stack:
        members = _without_own_exports(list_members(path.resolve(), report, stack), report)
        stack.enter_context(home.lock("import", timeout=1))
        recaller.store.refresh()
        stack.enter_context(recaller.store.batch(index_at_end=True))
        _Import(recaller, report, chosen, progress or (lambda done, total: None)).run(members)
    if not report.formats:
        raise _not_recognised(path, members, report)
    search.update(home)
    if report.sessions.added or report.sessions.updated:
        report.recurring = search_past(recaller, str(report.batch), progress)
    return report


class _Import:
    def __init__(self, recaller: Recaller, report: Report, chosen: Chosen | None, progress: Progress) -> None:
        self._home = recaller.home
        self._report = report
        self._chosen = chosen
        self._progress = progress
        self._pages = PageImporter(recaller, report, is_project_chosen=chosen is not None)
        self._done = self._total = self._indexed = 0

    def run(self, members: Sequence[Member]) -> None:
        from_notion = [member for member in members if notion.owns(member)]
        folders = note_folders.find_folders([member for member in members if not notion.owns(member)])
        is_named_alone = (
            len(members) == 1 and len(members[0].name.parts) == 1 and not (from_notion or folders)
        )
        data = [member for member in members if is_named_alone or _may_be_data(member)]
        self._total = sum(
            member.size for member in (*data, *from_notion, *(f for d in folders for f in d.files))
        )
        for member in data:
            end = self._done + member.size
            try:
                self._read_data(member)
            except (PermissionError, FileNotFoundError, LimitError, *zips.DAMAGE) as error:
                self._report.skip(str(member.name), reason_for(error))
            self._advance(end - self._done)
        self._store(notion.read(from_notion), from_notion)
        for folder in folders:
            self._read_folder(folder)

    def _read_data(self, member: Member) -> None:
        if member.suffix == _DATABASE:
            chats.store_database(self._home, member, self._report)
            return
        with member.open() as file:
            found = JsonFile(str(member.name), json_stream.objects(file, self._advance))
            self._store(found.items())
        is_other = not found.is_recognised and not chats.store_transcript(self._home, member, self._report)
        if is_other and found.damage:
            self._report.skip(str(member.name), found.damage)

    def _read_folder(self, folder: note_folders.NoteFolder) -> None:
        self._report.recognise(folder.format)
        path, project = folder.path, None
        if path and any(path.is_relative_to(root.path.resolve()) for root in roots(self._home)):
            self._report.remark(f"{path} is already indexed in place, so it was not copied.")
            return
        if path:
            owners = (host.project_of_memory(path) for host in HOSTS.values())
            project = next(filter(None, owners), None) or scope_at(self._home, path).project
        if folder.format == note_folders.CLAUDE_MEMORY and not (project or self._chosen):
            self._report.remark(
                f"No repository was found for {path or folder.root}, so its notes apply everywhere; "
                "to keep them to one, import it again with --project."
            )
        self._store(note_folders.read(folder, project), folder.files)

    def _store(self, items: Iterable[Item], files: Sequence[Member] = ()) -> None:
        """`files` are those behind the items, where reading them does not report its own progress."""
        sizes = (file.size for file in files)
        for item in items:
            if isinstance(item, Chat):
                self._report.recognise(item.format)
                chats.store_chat(
                    self._home, item, self._chosen.project if self._chosen else None, self._report
                )
            elif isinstance(item, Page):
                self._report.recognise(item.format)
                self._store_page(item)
            else:
                self._report.skip(item.what, item.reason)
            self._advance(next(sizes, 0))

    def _store_page(self, page: Page) -> None:
        if self._chosen:
            page = replace(page, draft=replace(page.draft, project=self._chosen.project))
        try:
            self._pages.add(page)
        except LimitError:
            self._report.skip(page.source, "it is larger than a note may be")

    def _advance(self, size: int) -> None:
        self._done += size
        if self._done - self._indexed > _INDEX_EVERY:
            search.update(self._home)
            self._indexed = self._done
        self._progress(self._done, self._total)


def _may_be_data(member: Member) -> bool:
    """Subagents' transcripts are read through their parents'. ChatGPT names attachments `file…`."""
    is_attachment = member.name.name.startswith(("file-", "file_"))
    return (
        member.suffix in (*_JSON, _DATABASE) and member.name.parent.name != "subagents" and not is_attachment
    )


def _without_own_exports(members: list[Member], report: Report) -> list[Member]:
    """A restore grants approvals and sets commands, so it never happens in passing."""
    exports = {member.name.parent for member in members if member.name.name == MANIFEST}
    for export in sorted(exports):
        report.skip(str(export), "it is an Afterword export, which is restored only from its own zip file")
    return [member for member in members if not exports.intersection(member.name.parents)]


def _not_recognised(path: Path, members: Sequence[Member], report: Report) -> InputError:
    if report.problems:
        return InputError(f"Nothing was imported. {report.problems[0].what}: {report.problems[0].reason}.")
    if path.is_file() and not path.stat().st_size:
        return InputError(f"{path} is empty; download or copy it again.")
    if path.suffix.lower() in _OTHER_ARCHIVES:
        return InputError(f"{path} is not a zip file; unpack it and import the folder.")
    if any(member.suffix == ".md" for member in members):
        return InputError(
            f"{path} is Markdown from no tool that `import` knows; "
            "`afterword folders add FOLDER` indexes any folder of Markdown in place."
        )
    return InputError(
        f"{path} holds no sessions, chats or memories; `afterword import --help` lists the formats."
    )
