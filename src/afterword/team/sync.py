"""One sync: pull, send what has changed, and pull the result. It may be cut off at any point."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from afterword.home import Home
from afterword.home.marks import get_mark, set_mark
from afterword.home.notices import announce, clear_fault
from afterword.store.store import Store
from afterword.store.vault import ledger
from afterword.store.vault.changes import SetFields
from afterword.team import connection, copies, questions
from afterword.team.client import Client, RevokedError
from afterword.team.connection import require_membership, save_membership
from afterword.team.mirror import Mirror
from afterword.team.offers import offers
from afterword.team.outbox import SKILL, Held, Outbox, Outgoing, plan
from afterword.team.protocol import MAX_BATCH, MAX_REQUEST_BYTES, Cursor, SyncReply, SyncRequest
from afterword.text.plain import plural

Confirm = Callable[[Sequence[Outgoing]], bool]
"""Shows a person the notes whose audience they have not confirmed, and says whether those may go."""
Progress = Callable[[int, int], object]

_TOLD = "team.told"


@dataclass
class Synced:
    """What a sync did."""

    pushed: int = 0
    withdrawn: int = 0
    pulled: int = 0
    removed: int = 0
    unconfirmed: int = 0
    held: list[Held] = field(default_factory=list)
    requests: int = 0


def sync(
    store: Store,
    confirm: Confirm | None = None,
    progress: Progress = lambda *_: None,
    *,
    if_news: bool = False,
) -> Synced:
    """Bring the server and the mirror up to date. With no `confirm`, what needs confirming waits.

    `if_news` says that the vault has not changed, so it is read only if the server has something new.
    """
    home, started = store.home, time.time()
    with home.lock("team"):
        joined = require_membership(home)
        mirror = Mirror(home, store.index, joined.user)
        with Client(joined.url, joined.token) as client:
            try:
                result = _Sync(store, client, mirror, progress).run(confirm, if_news)
            except RevokedError:
                mirror.clear()
                copies.follow_mirror(store)
                raise
        save_membership(home, replace(require_membership(home), last_sync=started))
        set_mark(home, connection.RETRY_AT, 0)
        clear_fault(home, connection.STAGE)
        if result:
            _announce_unsent(home, result, to_user=confirm is None)
    return result or Synced(requests=client.requests)


class _Sync:
    def __init__(self, store: Store, client: Client, mirror: Mirror, progress: Progress) -> None:
        self._store, self._home, self._index = store, store.home, store.index
        self._client, self._mirror, self._progress = client, mirror, progress
        self._result = Synced()
        self._cursor: Cursor = mirror.cursor()

    def run(self, confirm: Confirm | None, if_news: bool) -> Synced | None:
        before = (self._cursor, require_membership(self._home))
        result, reply = self._result, self._pull()
        self._take_identity(reply)
        if if_news and before == (self._cursor, require_membership(self._home)) and not self._mirror.removed:
            self._mirror.purge()
            return None
        set_mark(self._home, connection.DUE, False)
        try:
            outbox = plan(self._home, reply.identity)
            in_step = self._send(outbox, confirm, reply.identity.read_only)
        except BaseException:
            set_mark(self._home, connection.DUE, True)
            raise
        if result.pushed or result.withdrawn:
            self._pull()
        copies.follow_mirror(self._store)
        self._mirror.prefer_fuller_copies(self._as_on_server(in_step))
        questions.announce_questions(self._home, self._mirror.updated, self._mirror.disputed)
        self._mirror.purge()
        result.pulled = len(self._mirror.updated)
        result.removed = len(self._mirror.removed - self._mirror.updated)
        result.requests = self._client.requests
        return result

    def _as_on_server(self, sent: Sequence[Outgoing]) -> dict[str, tuple[str, set[str]]]:
        """The revision of each shared note or copy, and the digests that its team note may have."""
        found = {
            item.push.id: (
                item.revision,
                {item.push.content.digest(as_first_release=old) for old in (False, True)},
            )
            for item in sent
        }
        for offer in offers(self._home, "disputed AND m.note IN (SELECT note FROM team_copies)"):
            if known := ledger.known(self._home, offer.id):
                found[offer.id] = (known["revision"], {offer.digest})
        return found

    def _pull(self) -> SyncReply:
        model, done = self._index.model(), 0
        while True:
            reply = self._client.exchange(SyncRequest(cursor=self._cursor, encoder=model.id if model else ""))
            self._cursor = self._mirror.take(reply, self._cursor)
            done += len(reply.notes)
            self._progress(done, done + reply.remaining)
            if not reply.remaining:
                return reply

    def _take_identity(self, reply: SyncReply) -> None:
        joined = require_membership(self._home)
        if reply.epoch != joined.epoch:  # a restored server may have lost pushes and withdrawals alike
            self._home.db.execute(
                "UPDATE team_sent SET digest = '', audience = coalesce(nullif(audience, ''), '?')"
            )
        save_membership(self._home, replace(joined, **reply.identity.model_dump(), epoch=reply.epoch))

    def _send(self, outbox: Outbox, confirm: Confirm | None, read_only: bool) -> list[Outgoing]:
        """Send what may go, and return all that the server now has as it is in the vault."""
        self._result.held += outbox.held
        if read_only:
            self._result.held += [
                Held(i, "", "a read-only token cannot withdraw it") for i in outbox.withdraw
            ]
            return outbox.unchanged
        self._withdraw(outbox.withdraw)
        in_step = outbox.unchanged + self._push(outbox.ready)
        if confirm and confirm(outbox.unconfirmed):
            self._record_consent(outbox.unconfirmed)
            return in_step + self._push(outbox.unconfirmed)
        self._result.unconfirmed = len(outbox.unconfirmed)
        return in_step

    def _withdraw(self, note_ids: Sequence[str]) -> None:
        for start in range(0, len(note_ids), MAX_BATCH):
            batch = list(note_ids[start : start + MAX_BATCH])
            refused = self._client.exchange(SyncRequest(withdraw=batch)).refused
            self._note_sent([(note_id, "", "") for note_id in batch if note_id not in refused])
            self._result.withdrawn += len(batch) - len(refused)

    def _push(self, items: Sequence[Outgoing]) -> list[Outgoing]:
        accepted: list[Outgoing] = []
        for batch in _batches(items):
            with self._home.transaction() as db:  # until the reply, the server may hold either version
                db.executemany(
                    "INSERT INTO team_sent VALUES (?, ?, '') ON CONFLICT (note) DO UPDATE SET digest = '', "
                    "audience = iif(audience IN ('', excluded.audience), excluded.audience, '?')",
                    [(item.push.id, item.audience) for item in batch],
                )
            refused = self._client.exchange(SyncRequest(push=[item.push for item in batch])).refused
            taken = [item for item in batch if item.push.id not in refused]
            self._note_sent([(item.push.id, item.audience, item.push.content.digest()) for item in taken])
            self._result.held += [
                Held(i.push.id, i.push.content.title, refused[i.push.id])
                for i in batch
                if i.push.id in refused
            ]
            accepted += taken
            self._progress(len(accepted), len(items))
        self._result.pushed += len(accepted)
        return accepted

    def _note_sent(self, rows: Sequence[tuple[str, str, str]]) -> None:
        with self._home.transaction() as db:
            db.executemany("INSERT OR REPLACE INTO team_sent VALUES (?, ?, ?)", rows)

    def _record_consent(self, items: Sequence[Outgoing]) -> None:
        home, rules = self._home, get_mark(self._home, connection.CONFIRMED_RULES, {})
        for item in items:
            if item.by_rule:
                rules[item.push.content.project] = item.audience
            elif not item.confirmed and not item.push.id.startswith(SKILL):
                self._store.write(
                    SetFields(item.push.id, {}, verb="share", revision=item.revision), actor="sync"
                )
        set_mark(home, connection.CONFIRMED_RULES, rules)
        set_mark(home, connection.CONSENTED, True)


def _batches(items: Sequence[Outgoing]) -> Iterator[list[Outgoing]]:
    batch: list[Outgoing] = []
    size = 0
    for item in items:
        if len(batch) == MAX_BATCH or size > MAX_REQUEST_BYTES // 10:  # proxies often stop at 1 MB
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += item.push.content.size()
    if batch:
        yield batch


def _announce_unsent(home: Home, result: Synced, *, to_user: bool) -> None:
    """Tell the person, once, that the worker has notes which it may not send."""
    left = result.unconfirmed + len(result.held)
    if to_user and left > get_mark(home, _TOLD, 0):
        message = (
            f"{plural(left, 'note')} with an audience did not go to the team; run `afterword team sync`."
        )
        announce(home, "team/waiting", message)
    set_mark(home, _TOLD, left)
