"""The rule for a person who says that something has a new name."""

from collections.abc import Iterator

from afterword.home.projects import Scope
from afterword.learn.moves.renames import rename_everywhere, renames_in
from afterword.store.archive import Session
from afterword.store.archive.own_words import own_words
from afterword.store.archive.projects import project_of
from afterword.store.store import Store
from afterword.store.vault.changes import Outcome
from afterword.store.vault.note import Draft, Source
from afterword.text.periods import day_of
from afterword.text.plain import one_line


def apply_renames(store: Store, session: Session, after: int, scope: Scope) -> Iterator[Outcome]:
    """Correct the notes that have a name which the turns above `after` say is gone."""
    for turn in store.archive.turns(session.key, after, session.turns):
        for rename, sentence in renames_in(own_words(store.home, turn, session.key)):
            news = Draft(
                title="",
                body="",
                origin="user",
                project=project_of(store.home, session, turn),
                day=day_of(turn.time),
                sources=(Source(session.key, turn.number, one_line(sentence, 300)),),
            )
            yield from rename_everywhere(store, rename, news, scope, session.key)
