"""Finding the archived turns that tell of a note."""

from collections.abc import Iterator

from afterword.hosts.transcripts.turn import Turn
from afterword.store.archive import Archive
from afterword.store.traces import Traces

_HITS = 200


def turns_telling(
    archive: Archive, traces: Traces, near: dict[str, set[int]]
) -> Iterator[tuple[str, int, bool]]:
    """Each such turn's session and number, with whether that is sure enough to erase it.

    `near` has the sessions that wrote or were given a note, each with the turns that are cited.
    """
    hits = {hit.session for query in traces.queries() for hit in archive.search(query, limit=_HITS)}
    for session in sorted({*near, *hits}):
        for turn in archive.turns(session):
            text = f"{turn.command}\n{turn.text}"
            if traces.is_verbatim_in(text) or (session in near and _is_about(traces, turn, near[session])):
                yield session, turn.number, True
            elif traces.has_code_in(text):
                yield session, turn.number, session in near


def _is_about(traces: Traces, turn: Turn, cited: set[int]) -> bool:
    if turn.number in cited:
        return True
    if turn.role == "tool":  # a long output holds most words of any sentence
        return turn.action == "memory" and traces.is_restated_in(f"{turn.command}\n{turn.text}")
    if turn.role == "assistant" and turn.number - 1 in cited:  # "Noted: the code is…"
        return traces.shares_two_words_with(turn.text)
    return traces.is_restated_in(turn.text)
