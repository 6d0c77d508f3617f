"""Taking a teammate's note or skill as one's own. Until then it is only recalled, and grants nothing."""

from dataclasses import dataclass
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import ChangedError, InputError, NotFoundError
from afterword.home.files import read_text
from afterword.store.skills import library
from afterword.store.skills.copies import Step
from afterword.store.skills.folder import Skill, read_skill
from afterword.store.store import Store
from afterword.store.vault import ledger
from afterword.store.vault.changes import Outcome, Put
from afterword.store.vault.compose import slug
from afterword.store.vault.note import OPT_OUT
from afterword.store.vault.parse import parse_note, revision_of
from afterword.team.markdown import content_of, to_markdown
from afterword.team.mirror import SKILLS
from afterword.text.plain import one_line


@dataclass(frozen=True)
class Offer:
    """A note or a skill in the mirror."""

    key: str
    id: str
    author: str
    path: Path
    is_skill: bool
    is_own: bool
    is_approved: bool

    def skill(self) -> Skill:
        """The skill's files as they are now."""
        return read_skill(self.path.parent)


def offers(home: Home) -> list[Offer]:
    """Everything in the mirror."""
    rows = home.db.execute(
        "SELECT m.*, answer FROM team_mirror m LEFT JOIN team_answers USING (key) ORDER BY key"
    )
    return [
        Offer(
            key=row["key"],
            id=row["note"],
            author=row["author"],
            path=home.team / row["path"],
            is_skill=row["path"].startswith(SKILLS),
            is_own=row["own"] != "[]",
            is_approved=row["answer"] == "approved",
        )
        for row in rows
    ]


def find_offer(home: Home, reference: str) -> Offer:
    """A note by its id, key or path, or a skill by its name."""
    found = [
        offer
        for offer in offers(home)
        if reference in (offer.key, offer.id, str(offer.path), f"{offer.key}.md", f"team/{offer.key}.md")
        or (offer.is_skill and reference == offer.path.parent.name)
    ]
    if len(found) > 1:
        raise InputError(
            f"{reference!r} could be {' or '.join(offer.key for offer in found)}; give one of those."
        )
    if not found:
        raise NotFoundError(
            f"The team has shared no note or skill {one_line(reference, 100)!r}; try `afterword search`."
        )
    return found[0]


def approve(store: Store, note: str, *, actor: str, revision: str | None = None) -> Outcome:
    """Copy a team note into the vault under the same id, guards included. The caller has asked a person.

    The copy is private, and does not follow later changes. `revision` is of the file that they saw.
    """
    home = store.home
    offer = find_offer(home, note)
    if offer.is_skill:
        raise InputError(f"{note} is a skill; run `afterword team approve {offer.key}` to review it.")
    text, known = read_text(offer.path), ledger.known(home, offer.id)
    if revision not in (None, revision_of(text)):
        raise ChangedError(f"{offer.path} changed after it was shown; look at it again.")
    if known and offer.is_own and not offer.is_approved:
        raise InputError(f"{offer.id} is your own note; change it with `afterword edit {offer.id}`.")
    shared = parse_note(text, offer.path)  # as a vault note, so that its guards are read
    content = content_of(shared).model_copy(update={"origin": "agent"})
    fields = {"status": "active", "approved": True, "author": shared.author, OPT_OUT: "false"}
    path = known["path"] if known else f"{slug(shared.title)}-{offer.id}.md"
    copy = to_markdown(content, offer.id, "", **fields, sources=[{"session": f"team/{offer.author}"}])
    outcome = store.write(Put(path, copy, verb="approve"), actor=actor)
    _remember_approval(home, offer)
    return outcome


def approve_skill(home: Home, offer: Offer, skill: Skill) -> list[Step]:
    """Install the skill that a person has just read. It is not shared on from here."""
    library.add_skill(home, skill)
    kept = library.set_metadata(home, skill.name, "audience", None).skill or skill
    _remember_approval(home, offer)
    return library.approve(home, kept.name, kept.digest)


def _remember_approval(home: Home, offer: Offer) -> None:
    with home.transaction() as db:
        db.execute("INSERT OR REPLACE INTO team_answers VALUES (?, ?, 'approved')", (offer.key, offer.id))
