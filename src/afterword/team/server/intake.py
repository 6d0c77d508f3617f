"""Taking in what a member pushes and withdraws."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from afterword.team.protocol import ME, Content, Part, Push, audience_name, refusal
from afterword.team.server import audiences, audit, keywords, store
from afterword.team.server.caller import Caller
from afterword.team.server.combine import Combined
from afterword.team.server.tables import Row, members, notes
from afterword.team.server.tables import audiences as audience_table


@dataclass(frozen=True)
class _Arrival:
    source: str
    audience: int
    content: Content


def key_of(author: str, source: str, audience: str) -> str:
    """A note's key. It depends on the author, so nobody can replace, or probe for, another's note."""
    named = "\0".join((author, source, audience))
    stem = "-".join(re.findall("[a-z0-9]+", author))[:30].rstrip("-") or "note"
    return f"{stem}-{hashlib.sha256(named.encode()).hexdigest()[:20]}"


def receive(
    db: sa.Connection, caller: Caller, pushes: Sequence[Push], withdrawals: Sequence[str], quota: int
) -> dict[str, str]:
    """Apply one member's changes, and return the reason for each note that was refused."""
    if caller.read_only:
        return dict.fromkeys([*withdrawals, *(push.id for push in pushes)], "the token is read-only")
    latest = {push.id: push for push in pushes}
    keys = {push.id: key_of(caller.user, push.id, audience_name(push.audience)) for push in latest.values()}
    refused = {push.id: reason for push in latest.values() if (reason := refusal(push, caller))}
    cleaned = {source: push.content.cleaned() for source, push in latest.items() if source not in refused}

    _lock_member(db, caller.user)
    theirs = sa.select(notes).where(
        notes.c.author == caller.user, notes.c.source.in_([*latest, *withdrawals])
    )
    stored = {row.key: row for row in db.execute(theirs)}
    live = {row.source for row in stored.values() if row.state != "withdrawn"}
    for source in _over_quota(db, caller.user, [source for source in cleaned if source not in live], quota):
        refused[source] = f"a member may share at most {quota:,} notes"
        del cleaned[source]
    names = {s: audiences.stored_name(audience_name(latest[s].audience), caller.user) for s in cleaned}
    ids = {name: audiences.ensure(db, name) for name in sorted(set(names.values()))}
    audiences.lock(db, *ids.values(), *(row.audience for row in stored.values()))

    # Also for a refused push: narrowing a note to a mistyped group must not leave the wider copy.
    leaving = [row for row in stored.values() if row.state != "withdrawn" and row.key != keys.get(row.source)]
    for row in leaving:
        store.withdraw(db, row.id)
    arrivals = {keys[s]: _Arrival(s, ids[names[s]], content) for s, content in cleaned.items()}
    changed = [key for key, new in arrivals.items() if key in stored and _replace(db, stored[key], new)]
    fresh = {key: new for key, new in arrivals.items() if key not in stored}
    _insert(db, caller.user, fresh)
    for action, touched in (("withdraw", [row.key for row in leaving]), ("push", [*changed, *fresh])):
        if touched:
            audit.record(db, caller, action, " ".join(touched))
    return refused


def withdraw_all(db: sa.Connection, author: str, *, only_personal: bool) -> int:
    """Withdraw a member's notes, or only those for their own machines, and return how many."""
    _lock_member(db, author)
    query = sa.select(notes.c.id, notes.c.audience).where(
        notes.c.author == author, notes.c.state != "withdrawn"
    )
    if only_personal:
        query = query.join(audience_table).where(audience_table.c.name == audiences.stored_name(ME, author))
    rows = db.execute(query).all()
    audiences.lock(db, *{row.audience for row in rows})
    for row in rows:
        store.withdraw(db, row.id)
    return len(rows)


def _lock_member(db: sa.Connection, name: str) -> None:
    """Make a member's pushes take turns, or two machines could put one note in two audiences."""
    db.execute(sa.select(members).where(members.c.name == name).with_for_update(key_share=True)).all()


def _over_quota(db: sa.Connection, author: str, new: list[str], quota: int) -> list[str]:
    if not new:
        return []
    count = sa.select(sa.func.count()).where(notes.c.author == author, notes.c.state != "withdrawn")
    return new[max(0, quota - db.execute(count).scalar_one()) :]


def _columns(content: Content) -> dict[str, str]:
    # A skill is approved file by file, so it is never merged.
    state = "settled" if content.skill else "pending"
    return {"state": state, "content": content.model_dump_json(), "project": content.project or ""}


def _replace(db: sa.Connection, row: Row, new: _Arrival) -> bool:
    if row.content and Content.model_validate_json(row.content).digest() == new.content.digest():
        return False
    shown = Combined(content=new.content, parts=(Part(author=row.author, id=row.source, move="add"),))
    store.publish(db, store.detach(db, row.id), shown, **store.UNDECIDED, **_columns(new.content))
    return True


def _insert(db: sa.Connection, author: str, fresh: dict[str, _Arrival]) -> None:
    by_audience = defaultdict(list)
    for key, new in fresh.items():
        by_audience[new.audience].append(key)
    rows = [
        {
            "key": key,
            "author": author,
            "source": fresh[key].source,
            "audience": audience,
            "position": position,
            "pushed": position,
            "needs_vectors": not fresh[key].content.skill,
            **_columns(fresh[key].content),
        }
        for audience, keys in by_audience.items()
        for key, position in zip(keys, audiences.advance(db, audience, len(keys)), strict=True)
    ]
    if rows:
        inserted = db.execute(notes.insert().returning(notes.c.id, notes.c.key), rows)
        added = [(number, fresh[key].audience, fresh[key].content) for number, key in inserted]
        keywords.add(db, [entry for entry in added if not entry[2].skill])
