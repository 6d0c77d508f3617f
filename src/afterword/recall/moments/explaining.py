"""The notes that explain a failed command."""

import re
from dataclasses import replace

from afterword.home.projects import Scope
from afterword.recall.moments.fitting import clipped
from afterword.recall.moments.lines import words
from afterword.recall.moments.sentinel import Diagnosis
from afterword.recall.moments.sentinel.codes import is_commonplace
from afterword.recall.moments.shell import commands
from afterword.recall.ranking.hits import Hit
from afterword.recall.ranking.muting import is_muted
from afterword.recall.ranking.rarity import is_common
from afterword.recall.ranking.recaller import Recaller
from afterword.recall.ranking.render import hit_of
from afterword.store.store import Store
from afterword.store.vault.note import Note
from afterword.text.terms import terms

MAX_NOTES = 2
LISTS_THE_CODE = "It lists this error code."
_MAX_CODED = 50
_PLACE = re.compile(r"(?<!\S)\S*/\S*|\d+(?:\.\d+)?m?s\b")
_FOLDERS = re.compile(r"(?<!\S)\S*/")
_STOCK = frozenset(
    terms("fail failed failure error fatal warning exit status code build task test run not found")
    + terms("no such file or directory")
)
"""Words of so many errors that they tie none to a note."""
_NO_CAUSE = ("page", "decision", "project")


def explaining(recaller: Recaller, scope: Scope, command: str, diagnosis: Diagnosis) -> list[Hit]:
    """Up to two notes about a failure: those that list its code, then those close to its telling line."""
    if diagnosis.kind == "benign" or not diagnosis.line:
        return []
    unsaid = [code for code in diagnosis.codes[:3] if code not in diagnosis.line]
    query = " ".join([diagnosis.line, *unsaid]) + f"\n{clipped(command, 120)}"
    listing = _listing_a_code(recaller.store, scope, query, diagnosis)
    coded = [note for note in listing if "recurrence" not in note.extra or _recurs(note, command, diagnosis)]
    hits = [replace(hit_of(note), reason=LISTS_THE_CODE) for note in coded[:MAX_NOTES]]
    if len(hits) < MAX_NOTES:
        judged = [note.id for note in recaller.index.explaining(diagnosis.codes, scope)]
        close = recaller.recall(query, scope, exclude=judged).hits
        hits += [hit for hit in close if _names_the_error(hit.note, command, diagnosis)]
    return hits[:MAX_NOTES]


def _listing_a_code(store: Store, scope: Scope, query: str, diagnosis: Diagnosis) -> list[Note]:
    """The notes that list one of the failure's codes, those that share most of its other words first."""
    notes = store.index.explaining(diagnosis.codes, scope)[:_MAX_CODED]
    if not notes:
        return []
    wanted = set(terms(_FOLDERS.sub("", query))).difference(terms(" ".join(diagnosis.codes)), _STOCK)
    telling = {code.casefold() for code in diagnosis.codes if not is_commonplace(code)}
    shared = {note.id: len(wanted.intersection(terms(f"{note.title} {note.body[:1000]}"))) for note in notes}
    fitting = [
        note
        for note in notes
        if not is_muted(store.home, note)
        and (shared[note.id] or not telling.isdisjoint(map(str.casefold, note.errors)))
    ]
    return sorted(fitting, key=lambda note: -shared[note.id])


def _names_the_error(note: Note, command: str, diagnosis: Diagnosis) -> bool:
    if "recurrence" in note.extra:
        return _recurs(note, command, diagnosis)
    return note.place == "folder" or (
        note.type not in _NO_CAUSE
        and not _is_about_edits(note)
        and _shares_its_words(note, command, diagnosis)
    )


def _is_about_edits(note: Note) -> bool:
    """A preference on how to write certain files shares its words with their failing tests."""
    return note.type == "feedback" and any(trigger.startswith("edit ") for trigger in note.triggers)


def _shares_its_words(note: Note, command: str, diagnosis: Diagnosis) -> bool:
    """In one project most notes share the command and its paths with any failure, so those do not count."""
    programs = terms(" ".join(word for each in commands(command)[:20] for word in each.core[:2]))
    said = set(terms(_PLACE.sub(" ", diagnosis.line))).difference(programs, _STOCK)
    telling = {term for term in said if not is_common(term)}
    shared = telling.intersection(terms(" ".join([note.title, *note.asked_as, note.body[:4000]])))
    return len(shared) >= min(2, len(telling)) > 0


def _recurs(note: Note, command: str, diagnosis: Diagnosis) -> bool:
    """Whether this is the very mistake that a note was written for, and the note adds to the output."""
    if note.extra["recurrence"] == "rule":  # unless a model has worded the fix, it only quotes the linter
        return "worded" in note.extra and any(name in diagnosis.evidence for name in note.errors)
    if note.type != "gotcha":
        return False
    if "worded" in note.extra:
        return _shares_its_words(note, command, diagnosis)
    output, subject = words(diagnosis.evidence), re.search("`([^`]+)`", note.title)
    if subject and "/" in subject[1] and " " not in subject[1]:
        return False  # any output may name a path, and one that is missing has its own answer
    named, seen = set(words(subject[1]).split() if subject else ()), {*f"{words(command)} {output}".split()}
    if 4 * len(named & seen) < 3 * len(named):
        return False
    if quotes := re.findall("“([^”]+)”", note.title):
        return all(words(part) in output for quote in quotes for part in quote.split("…"))
    telling = {term for term in terms(note.title) if not is_common(term)}.difference(terms(" ".join(named)))
    return not telling.isdisjoint(set(terms(_PLACE.sub(" ", diagnosis.line))) - _STOCK)
