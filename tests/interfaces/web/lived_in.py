"""A home that has something to show on every page."""

import time
from dataclasses import dataclass, replace

from afterword.hosts.events import HookEvent
from afterword.hosts.transcripts import Turn
from afterword.manage.evals.daily import record
from afterword.manage.evals.measure import measure
from afterword.manage.evals.questions import Question, add_questions
from afterword.models.llm import ledger
from afterword.recall.moments.answer import Moments
from afterword.store.archive import Archive
from afterword.store.vault.changes import Add, Conflict, Revise, SetFields
from afterword.store.vault.note import Draft, Source
from afterword.store.vault.store import Vault
from tests.interfaces.map.samples import DRAFTS

SESSION = "claude/5f2c9a71"
QUOTE = "always run the migration on staging first"
PROMPT = "CREATE INDEX on the orders table in Postgres locks writes for minutes"
UNRELATED = "Suggest funny tortoise nicknames"
TURNS = [
    Turn(role="user", origin="user", text="The deploy hangs on the orders migration. Can you find out why?"),
    Turn(role="tool", tool="Bash", command="make migrate", text="ERROR: lock timeout", failed=True),
    Turn(role="assistant", text="A report holds a lock on the orders table, and the migration waits for it."),
    Turn(role="user", origin="user", text=f"Thanks. From now on, {QUOTE}, whatever its size."),
]


@dataclass(frozen=True)
class Story:
    """The ids of the notes that tests look for."""

    taught: str
    revised: str
    proposal: str
    old: str
    new: str
    stale: str
    linked: str


def live_in(recaller, drafts=DRAFTS[::4]):
    home = recaller.home

    def write(change, **options):
        return recaller.store.write(change, actor="capture", **options).id

    ids = [write(Add(draft)) for draft in drafts]
    Archive(home).add_conversation(SESSION, TURNS, title="The deploy hangs on the orders migration")
    lesson = Draft(
        type="feedback",
        title="Run each migration on staging first",
        body="Run it on staging, whatever its size. See [[Create Postgres indexes concurrently]].",
        origin="user",
        sources=(Source(SESSION, 4, QUOTE),),
    )
    freeze = Draft(type="decision", title="Deploy freeze", body="No deploys on Friday after 15:00.")
    revised = write(Add(freeze))
    write(
        Revise(
            revised,
            replace(freeze, body="No deploys on Friday after 12:00."),
            Vault(home).get(revised).revision,
        )
    )
    rota = Draft(title="On-call changes on Monday", body="The rota turns over at 09:00.", origin="user")
    old = write(Add(rota))
    rival = Draft(title="On-call changes on Wednesday", body="The rota turns over midweek, at noon.")
    outside = Draft(
        title="Node 26 drops the legacy loader", body="The release page says so.", origin="external"
    )
    write(SetFields(ids[-1], {"stale": "hiring/plan.md has changed"}, "flag"))
    story = Story(
        taught=write(Add(lesson), batch=SESSION),
        revised=revised,
        proposal=write(Add(outside)),
        old=old,
        new=write(Conflict(old, rival, "the day of the handover differs")),
        stale=ids[-1],
        linked=ids[0],
    )
    skill = home.vault / "skills" / "release" / "SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: release\ndescription: Cut a release\n---\nTag, then publish.\n")
    recaller.index.embed_pending()
    for prompt in (UNRELATED, PROMPT):
        ask(recaller, prompt)
    ledger.reserve(home, "capture", 1234)
    add_questions(home, [Question(d.body, note_id, "file") for d, note_id in zip(drafts, ids, strict=True)])
    result = measure(recaller)
    for days_ago in (2, 1):
        record(home, replace(result, time=time.time() - days_ago * 86_400))
    return story


def ask(recaller, prompt, moment="prompt", session=SESSION, **more):
    event = HookEvent(host="claude", moment=moment, name="", session=session, cwd="/", prompt=prompt, **more)
    return Moments(recaller).answer(event)
