"""Dates, titles and names in notes, and what the model is shown."""

import pytest

from afterword.home.config import set_config
from afterword.learn.dream.run import dream
from afterword.learn.moves.renames import renames_in
from afterword.learn.moves.review import inbox
from afterword.learn.moves.settle import settle
from afterword.store.vault import journal
from afterword.store.vault.changes import Add, Undo
from afterword.store.vault.note import Draft
from tests.hosts.transcripts.writing import Transcript
from tests.learn.capture.helpers import FIX, HEAP, fixes_the_build, lesson, notes, reply, run, shown

SHOP = "github.com/acme/shop"


def stored(recaller, title, body="", **fields):
    draft = Draft(title=title, body=body or f"{title}.", **{"project": SHOP, **fields})
    return recaller.store.write(Add(draft), actor="test")


def on(day, session):
    session.time = f"{day}T12:00:00Z"
    return session


def test_notes_carry_the_date_of_their_evidence(home, recaller, model, new_session):
    said = "Remember that the VPN drops at noon."
    model.replies = [
        reply(
            lesson("prices include tax", "Prices include tax."), lesson("250 items", "A page has 250 items.")
        )
    ]
    run(recaller, on("2024-03-05", new_session()).user(f"{said} And prices include tax.").page("250 items"))
    assert {(note.created, note.updated) for note in notes(home)} == {("2024-03-05", "2024-03-05")}
    assert [item.kind for item in inbox(recaller.store)] == ["proposal"], "it has only now begun to wait"

    run(recaller, on("2024-06-01", new_session()).user(said), on("2024-01-01", new_session()).user(said))
    assert [(note.updated, len(note.sources)) for note in notes(home) if "VPN" in note.body] == [
        ("2024-06-01", 3)
    ]


def test_an_old_session_does_not_overturn_a_later_one(home, recaller, model, new_session):
    run(recaller, on("2024-06-01", new_session()).user("Remember that the stock feed lands at 07:00."))
    [note] = notes(home)
    model.replies = [
        reply(lesson("lands at 05:00", "The stock feed lands at 05:00.", move="revise", target=note.id))
    ]
    run(recaller, on("2024-01-01", new_session()).user("The stock feed lands at 05:00"))
    assert notes(home) == [note]
    assert "rests on a later session" in journal.entries(home)[0].reason


@pytest.mark.parametrize(
    ("title", "flag", "retitled"),
    [
        ("Exports come as CSV or Parquet", False, True),
        ("Two formats are on offer: CSV, Parquet", True, True),
        ("Parquet since May", False, False),
    ],
)
def test_an_extension_that_outdates_the_title_rewrites_it(
    home, recaller, model, new_session, title, flag, retitled
):
    old = stored(
        recaller,
        "Exports come as CSV only",
        "Exports come as CSV.",
        description="Only CSV.",
        rule="Export CSV.",
    )
    news = {"title": title, "description": "CSV or Parquet.", "outdates_title": flag}
    model.replies = [
        reply(lesson("as Parquet too", "Exports can be Parquet too.", move="extend", target=old.id, **news))
    ]
    run(recaller, new_session().user("Exports now come as Parquet too"))

    [note] = notes(home)
    before = ("Exports come as CSV only", "Only CSV.", "Export CSV.")
    assert (note.title, note.description, note.rule) == (
        (title, "CSV or Parquet.", "") if retitled else before
    )
    assert ("CSV only" in note.history) == retitled
    assert note.body.startswith("Exports come as CSV.") and note.body.endswith("Parquet too.")


def test_the_decider_rewrites_a_title_too(home, recaller, model):
    old = stored(recaller, "Exports come as CSV only", "Exports come as CSV.")
    model.replies = [{"move": "extend", "target": old.id, "title": "Exports come as CSV or Parquet"}]
    settle(
        recaller,
        Draft(title="Parquet", body="Exports can be Parquet too.", project=SHOP),
        actor="t",
        use_model=True,
    )
    assert [note.title for note in notes(home)] == ["Exports come as CSV or Parquet"]


@pytest.mark.parametrize(
    ("said", "found"),
    [
        ("We renamed `make seed` to `make fixtures`.", ("make seed", "make fixtures")),
        ("FYI I renamed the ledger-ctl wrapper to book-ctl yesterday", ("ledger-ctl", "book-ctl")),
        ("The script tools/post.py has been renamed to tools/share.py.", ("tools/post.py", "tools/share.py")),
        ("We renamed the billing service from Atlas to Borealis.", ("Atlas", "Borealis")),
        ("`ledgerctl` is now called `bookctl`", ("ledgerctl", "bookctl")),
        ("Rename tools/post.py to tools/share.py", None),
        ("What if we renamed a.py to b.py?", None),
        ("It is now called twice, and I renamed it to something", None),
    ],
)
def test_a_rename_is_known_when_it_is_reported_as_done(said, found):
    assert [(rename.old, rename.new) for rename, _ in renames_in(said)] == ([found] if found else [])


def test_a_renamed_thing_is_corrected_in_every_note(home, recaller, new_session):
    stored(recaller, "Never run ledger-ctl wipe", guard=("ledger-ctl wipe",), origin="user")
    stored(recaller, "Migrations", "Use `ledger-ctl up`, not ledger-ctl-legacy.", rule="Use ledger-ctl.")
    stored(recaller, "ledger-ctl elsewhere", project="github.com/acme/other")
    report = run(recaller, new_session().user("We renamed ledger-ctl to book-ctl."))

    assert [(note.title, note.body, note.rule, note.guard) for note in notes(home)] == [
        ("Migrations", "Use `book-ctl up`, not ledger-ctl-legacy.", "Use book-ctl.", ()),
        ("Never run book-ctl wipe", "Never run book-ctl wipe.", "", ("book-ctl wipe",)),
        ("ledger-ctl elsewhere", "ledger-ctl elsewhere.", "", ()),
    ]
    for outcome in report.outcomes:
        recaller.store.write(Undo(outcome.entry), actor="test")
    assert not any("book-ctl" in note.path.read_text() for note in notes(home))


def test_a_rename_that_the_agent_saw_only_flags_the_persons_note(home, recaller, model, new_session):
    stored(recaller, "Share with post.py", origin="user")
    stored(recaller, "post.py needs a token")
    renames = [{"old": "post.py", "new": "share.py"}, {"old": "token", "new": "password"}]
    model.replies = [reply(lesson("git mv post.py share.py", "post.py is now share.py.", renames=renames))]
    run(recaller, new_session().user("Tidy the scripts").shell("git mv post.py share.py"))
    assert [(note.title, note.stale) for note in notes(home)] == [
        ("Share with post.py", "post.py seems to be share.py now"),
        ("post.py is now share.py", ""),
        ("share.py needs a token", ""),
    ]


def test_a_lesson_belongs_to_the_repository_that_it_was_said_in(home, recaller, model, new_session, tmp_path):
    billing = tmp_path / "billing"
    (billing / ".git").mkdir(parents=True)
    (billing / ".git" / "config").write_text('[remote "origin"]\n url = git@github.com:acme/billing.git\n')
    session = new_session().user("Remember that baskets expire nightly.")
    session.cwd = str(billing)
    session.user("Remember that ledgers close monthly.").user("Here, amounts are in cents.")
    model.replies = [reply(lesson("amounts are in cents", "Amounts are in cents."))]
    run(recaller, session)
    assert [note.project.rpartition("/")[2] for note in notes(home)] == ["billing", "shop", "billing"]


def test_each_part_of_a_long_session_brings_its_notes_and_no_others(home, recaller, model, new_session):
    subjects = ["invoice", "thumbnail", "newsletter", "warehouse", "coupon", "sitemap", "payroll", "locale"]
    parts = [f"{subject} {kind}" for subject in subjects for kind in ("quota", "archive")]
    wanted = {stored(recaller, f"The {part} is special").id for part in parts}
    for number in range(12):
        stored(recaller, f"Kubernetes ingress {number} needs a certificate")
    session = new_session()
    for part in parts:
        session.user(f"Look at the {part}").agent("Done.")
    run(recaller, session)
    assert {note["id"] for note in shown(model.prompts[0])} == wanted


def test_a_short_digest_keeps_the_error_and_the_options(home, recaller, model, tmp_path):
    set_config(home.config_file, "capture.prompt_characters", 6_000)
    session, filler = Transcript(tmp_path, "s").user("Speed up the import"), "compiling a module\n" * 300
    session.shell("make", f"{filler}error: the index wants a primary key\n{filler}", 2)
    session.agent(f"{filler}1. Batch the rows\n2. Shard the table\n{filler}Which?").user("the second")
    question = {"question": "Which queue?", "options": [{"label": "Celery"}, {"label": "Dramatiq"}]}
    session.tool("AskUserQuestion", {"questions": [question]}, "Answered: Celery")
    for number in range(60):
        session.tool("TodoWrite", {"todos": [{"content": "A chore"}]}, "Todos changed")
        session.shell(f"ls folder{number}", "a-file.txt\n" * 50)
    run(recaller, session)

    assert all(words in model.prompts[0] for words in ("primary key", "Shard the table", "Dramatiq"))
    assert not any(words in model.prompts[0] for words in ("Todos changed", "a-file.txt"))


def test_a_dropped_lesson_is_journalled_with_the_reason(home, recaller, model, new_session):
    model.replies = [reply(lesson("words that nobody said", "Deploy on Fridays."))]
    run(recaller, new_session().user("Look at the basket"))
    assert [(entry.move, entry.reason) for entry in journal.entries(home)] == [
        ("skip", "dropped “Deploy on Fridays”: none of its quotes stands in the session's new turns")
    ]


def test_a_dream_does_not_ask_again_about_what_the_model_has_just_added(home, recaller, model, new_session):
    bodies = [f"The {place} database is restored from the nightly dump." for place in ("staging", "preview")]
    model.replies = [reply(*(lesson(body, body) for body in bodies))]
    run(recaller, new_session().user(" ".join(bodies)))
    assert (len(notes(home)), dream(recaller).calls) == (2, 0)


def test_an_extension_that_must_stand_alone_gets_a_title_of_its_own(home, recaller, model, new_session):
    old = stored(recaller, "CI checks formatting that local lint does not", type="gotcha")
    fields = {"move": "extend", "target": old.id, "type": "feedback", "title": old.title}
    model.replies = [reply(lesson("format before a rebase", "Format before a rebase continues.", **fields))]
    run(recaller, new_session().user("could we format before a rebase continues?"))
    assert [note.title for note in notes(home)] == [old.title, "Format before a rebase continues"]


def test_a_lesson_that_mentions_a_file_leaves_the_note_on_its_name(home, recaller, model, new_session):
    session = new_session().user("why does the linter strip my comments?")
    session.tool("Read", {"file_path": "lint.yml"}, "File does not exist.", failed=True)
    session.tool("Read", {"file_path": "lint.yaml"}, "fix: true")
    body = "The linter strips comments, since `lint.yaml` has it fix them."
    model.replies = [reply(lesson("does the linter strip my comments", body, type="gotcha"))]
    run(recaller, session)
    assert [note.title for note in notes(home)] == ["The file is `lint.yaml`, not `lint.yml`", body[:-1]]


def test_a_rough_note_goes_to_the_lesson_that_names_it(home, recaller, model, new_session):
    def answer(prompt):
        [rough] = shown(prompt, "placeholders")
        named.append(rough["id"])
        other = lesson("Build the storefront", f"The storefront is what `{FIX}` builds.")
        return reply(other, lesson(HEAP, heap, type="gotcha", target=rough["id"]))

    named, heap = [], f"The build runs out of heap memory unless run as `{FIX}`."
    model.default = answer
    run(recaller, fixes_the_build(new_session()))
    assert [note.body for note in notes(home) if note.id in named] == [heap]
    assert len(notes(home)) == 2
