"""What the tools that only read do."""

import re

from afterword.home.errors import InputError, NotFoundError
from afterword.hosts.registry import HOSTS
from afterword.interfaces.mcp.access import Access
from afterword.recall.ask import answer as asking
from afterword.recall.moments.last_session import calling_session, last_handover
from afterword.recall.moments.past import from_sessions
from afterword.recall.moments.session import last_prompted
from afterword.recall.ranking.render import UNREVIEWED, render, wrap
from afterword.recall.tool_shapes import Document, SearchResult, SearchResults
from afterword.store.archive import Archive
from afterword.store.skills import library
from afterword.store.skills.folder import MAIN_FILE
from afterword.text.plain import one_line, visible

PAGE_CHARACTERS = 20_000
"""Claude Code refuses a result of over 25,000 tokens, and some scripts take a token for each character."""


def search(access: Access, query: str, limit: int) -> SearchResults:
    """The best notes in order, however far off."""
    hits = access.reachable(access.recaller.search(query, access.scope, limit))
    return SearchResults(
        results=[
            SearchResult(
                id=hit.note.id,
                title=visible(hit.note.title),
                url=hit.note.path.as_uri(),
                text=visible(
                    f"{UNREVIEWED}\n{hit.excerpt}" if hit.note.review == "unreviewed" else hit.excerpt
                ),
            )
            for hit in hits
        ]
    )


def fetch(access: Access, reference: str, offset: int) -> Document:
    """A page of what a note says now. Its History is left out, as on every agent's read path."""
    note = access.note(reference)
    text, end = visible(note.body), offset + PAGE_CHARACTERS
    metadata = {
        "type": note.type,
        "origin": note.origin,
        "project": note.project,
        "author": note.author,
        "review": note.review,
        "updated": note.updated,
        "possibly_stale": note.stale,
        "revision": note.revision,
        "next_offset": str(end) if end < len(text) else "",
    }
    return Document(
        id=note.id,
        title=visible(note.title),
        text=text[offset:end],
        url=note.path.as_uri(),
        metadata={key: visible(value) for key, value in metadata.items() if value},
    )


def recall(access: Access, prompt: str) -> str:
    """The text that a hook would inject, or why there is none."""
    found = access.recaller.recall(prompt, access.scope)
    hits = access.reachable(found.hits)
    if hits:
        return render(hits)
    return from_sessions(access.home, prompt, access.folder) or found.reason or "No note is close to that."


def ask(access: Access, question: str) -> str:
    """An answer with its checked citations."""
    answer = asking.ask(access.recaller, question, access.scope)
    return wrap(answer.render())


def search_sessions(access: Access, query: str, limit: int) -> str:
    """Excerpts of the best archived turns. Text from outside is left out, as it is from recall."""
    found = Archive(access.home).search(query, access.scope, 3 * limit)
    lines = [
        f"- {hit.session}, turn {hit.turn}, {hit.time[:10]}, {hit.role}: {one_line(hit.excerpt, 400)}"
        for hit in found
        if hit.origin != "external"
    ]
    return wrap("\n".join(lines[:limit])) if lines else "No archived turn matches."


def handover(access: Access, session: str) -> str:
    """Where a session of this project stood: by default the last, other than the caller's."""
    home = access.home
    if session and not access.scope.admits(Archive(home).session(session).project):
        raise NotFoundError(f"The session {one_line(session, 80)!r} belongs to another project.")
    own = calling_session(home, access.folder) or _callers_session(access)
    found = last_handover(home, access.folder, session, own=own)
    return wrap(found.text) if found else "No session of this project is archived yet."


def _callers_session(access: Access) -> str:
    """A server is not told its client's session. It is the one last prompted in the host of that name."""
    hosts = [name for name in HOSTS if name in re.split(r"[\W_]+", access.channel)]
    return last_prompted(access.home, hosts, access.scope) if hosts else ""


def skills(access: Access, name: str, file: str, offset: int) -> str:
    """The list of approved skills, or a page of one's file."""
    approved = {e.name: e.skill for e in library.entries(access.home) if e.skill and e.status == "approved"}
    if not name:
        lines = [f"- {skill.name}: {one_line(skill.description, 1024)}" for skill in approved.values()]
        return "\n".join(lines) or "The user has approved no skills."
    if name not in approved:
        raise NotFoundError(
            f"No approved skill is named {one_line(name, 80)!r}; leave `name` out for a list."
        )
    files = {each.path: each.data for each in approved[name].files}
    if file not in files:
        raise NotFoundError(f"The skill {name} has no such file; it has {', '.join(files)}.")
    try:
        text, end = files[file].decode("utf-8-sig"), offset + PAGE_CHARACTERS
    except UnicodeDecodeError:
        raise InputError(f"{file} is not text; it lies in {access.home.vault / 'skills' / name}.") from None
    page = text[offset:end]
    if end < len(text):
        return f"{page}\n\n[More follows from offset {end}.]"
    return f"{page}\n\n[Its files: {', '.join(files)}]" if file == MAIN_FILE and len(files) > 1 else page
