"""The gate for captured notes, paths in prompts, and a person's marks. With the real encoder."""

import json
import time
from pathlib import Path

import pytest

from afterword.home.config import set_config
from afterword.home.projects import Scope
from afterword.recall.ranking.fitting import tune
from afterword.recall.ranking.weights import load_weights, save_weights
from afterword.store import recall_log
from tests.recall.ranking.library import NOTES

DEMO = """---
asked_as: [Redeploy the demo environments]
---
# Never restart or redeploy demo-a during office hours
"""
CASES = Path(__file__).parents[3] / "benchmarks" / "cases" / "captured-notes.jsonl"
PROJECT = {row["id"]: row["text"] for row in map(json.loads, CASES.read_text("utf-8").splitlines())}


def save(shelf, **notes):
    for name, text in notes.items():
        shelf.write(f"{name}.md", text, shelf.home.vault)
    shelf.index.refresh()
    return shelf


def project(shelf, *names):
    return save(shelf, **{name: PROJECT[f"{name}.md"] for name in names})


def recall(shelf, prompt, **options):
    return shelf.recaller.recall(prompt, Scope(), **options)


def log(shelf, prompt, name="", mark=None):
    """Log a prompt, and mark a note in it."""
    note = shelf.index.at(shelf.home.vault / f"{name}.md") or shelf.index.at(shelf.folder / f"{name}.md")
    notes = (recall_log.LoggedNote(note.id, note.title, "", 0.5, False, "", None),) if note else ()
    with shelf.home.transaction() as db:
        number = recall_log.insert(
            db, recall_log.Entry(0, time.time(), "s", None, "prompt", prompt, "", notes)
        )
    if mark:
        recall_log.set_mark(shelf.home, number, note.id, mark)
    return number


def test_a_single_note_comes_for_a_paraphrase_and_not_for_a_shared_word(shelf):
    save(shelf, demo=DEMO).embed()
    assert shelf.injected("Roll the new build out to the demo environments this morning") == ["demo"]
    for prompt in ("Add an environment variable for the cache size", "What are the office's holidays?"):
        assert shelf.injected(prompt) == []


def test_a_project_gives_one_note_to_a_terse_request_and_none_to_talk_in_its_words(shelf):
    project(shelf, "commitmsg", "changelog", "review", "rebase", "soft", "migr", "tenant", "celery").embed()
    assert shelf.injected("ok commit") == ["commitmsg"]
    assert shelf.injected("/code-review") == ["review"]
    assert shelf.injected("is the booking form using react-hook-form?") == []
    assert recall(shelf, "/clear").verdict == "trivial"


def test_a_command_name_reaches_the_vault_and_no_folder(shelf):
    shelf.fill({"handbook": "# Release notes\nHow the release notes are written."})
    assert shelf.injected("release notes") == ["handbook"] and shelf.injected("/release-notes") == []
    save(shelf, own="# Release notes\nThe release notes name each customer.")
    assert shelf.injected("/release-notes") == ["own"]


def test_each_entry_of_asked_as_is_matched_by_itself(shelf):
    asked = ["Why is the kiosk frozen?", "Swap the receipt printer", "Rotate the door codes", "Order toner"]
    save(shelf, shop=f"---\nasked_as: {json.dumps(asked)}\n---\n# Ask the landlord first\n")
    assert shelf.embed() == 2 + len(asked)
    (hit,) = recall(shelf, "rotate the door codes tonight").hits
    assert "“Rotate the door codes”" in hit.reason
    assert len(shelf.index.export_vectors(hit.note.id).vectors) == 2


def test_a_note_comes_at_the_action_that_it_names_as_its_occasion(shelf):
    header = "---\nasked_as: [Why does the licence job fail?]\n---\n"
    save(shelf, notices=f"{header}# Regenerate NOTICES before publishing\n").embed()
    assert shelf.injected("looks fine, publish it") == ["notices"]
    assert shelf.injected("the blog's publish button is grey") == []


def test_captured_notes_take_two_places_at_most(shelf):
    ways = ["clogs with sand", "leaks at its seal", "hums loudly", "stops in winter"]
    header = "---\nasked_as: [Service the aquarium pump]\n---\n"
    save(shelf, **{f"n{n}": f"{header}# The aquarium pump {way}\n" for n, way in enumerate(ways)})
    found = recall(shelf, "service the aquarium pump")
    assert len(found.hits) == 2 and found.passed_over[0].reason.startswith("A better note was given.")


def test_documents_keep_their_order_and_odds_beside_the_new_gate(shelf):
    project(shelf.fill(NOTES), "rebase", "migr").embed()
    for prompt in ("I botched a git rebase", "why does the orders report take forever?"):
        weights = load_weights(shelf.home)
        hits = shelf.recaller.search(prompt, Scope(), 30)
        save_weights(shelf.home, weights | {"captured": weights["captured"] | {"bias": -40.0}})
        shut = shelf.recaller.search(prompt, Scope(), 30)
        save_weights(shelf.home, weights)
        assert {hit.note.place for hit in shut if hit.score > 1e-12} == {"folder"}
        assert {(hit.note.id, hit.score) for hit in hits if hit.note.place == "folder"} == {
            (hit.note.id, hit.score) for hit in shut if hit.note.place == "folder"
        }


@pytest.mark.parametrize(
    ("prompt", "found"),
    [
        ("tidy up src/pay/hooks.py", True),
        ("what is wrong with `hooks.py:88`?", True),
        ("split @/home/ann/shop/src/pay/hooks.py.", True),
        ("rename db/steps/0042_rooms.sql", True),
        ("tidy up src/mail/hooks.py", False),
        ("tidy up src/pay/webhooks.py", False),
        ("it crashed:\n    File src/pay/hooks.py, line 88", False),
        ("tidy up docs/index.md", False),
        ("compare a.py, b.py, c.py and src/pay/hooks.py", False),
    ],
)
def test_a_path_finds_the_notes_about_its_file(shelf, prompt, found):
    save(shelf, twice="---\nfiles: [src/pay/hooks.py, db/steps/*.sql, docs]\n---\n# Events arrive twice\n")
    assert any("It is about" in hit.reason for hit in recall(shelf, prompt).hits) is found


def test_a_page_of_links_is_found_and_never_injected(shelf):
    page = "---\ntype: page\n---\n# Aquarium pump\n- [[pump-seal]]: the aquarium pump leaks\n- [[pump-hum]]\n"
    save(shelf, page=page)
    assert shelf.found("aquarium pump") == ["page"] and shelf.injected("aquarium pump") == []
    assert save(shelf, page=f"{page}\nRinse the aquarium pump monthly.").injected("aquarium pump") == ["page"]


def test_a_recurring_mistake_needs_a_prompt_that_describes_it(shelf):
    title = "`npm test` fails with “ENOSPC: file watchers limit reached”: add --watchAll=false"
    save(shelf, watch=f"---\ntype: gotcha\nrecurrence: option\n---\n# {title}\n").embed()
    assert shelf.injected("npm test: ENOSPC: System limit for number of file watchers reached") == ["watch"]
    assert shelf.injected("add an npm test for the file watchers") == []


def test_wrong_keeps_a_note_from_like_prompts_until_the_mark_is_taken_back(shelf):
    project(shelf, "rebase", "review", "commitmsg").embed()
    like, other = "please resolve the merge conflicts with main", "force-push the branch under review"
    assert shelf.injected(like) == ["rebase"]
    entry = log(shelf, "resolve these conflicts with main", "rebase", "wrong")
    held = recall(shelf, like)
    assert not held.hits and held.passed_over[0].reason.startswith("You marked it wrong")
    assert shelf.injected(other)[0] == shelf.injected(like, marks=False)[0] == "rebase"
    recall_log.set_mark(shelf.home, entry, held.passed_over[0].note.id, None)
    assert shelf.injected(like) == ["rebase"]


@pytest.mark.parametrize("with_vectors", [False, True])
def test_would_have_helped_brings_a_note_that_shares_nothing_with_the_prompt(shelf, with_vectors):
    shelf.fill(NOTES)
    if with_vectors:
        shelf.embed()
    like = "plan the seating for the summer party" if with_vectors else "summer party seating chart"
    assert shelf.injected(like) == []
    log(shelf, "draw up a seating chart for the summer party", "barking", "helpful")
    assert shelf.injected(like) == ["barking"] and shelf.injected("how do I poach an egg") == []
    log(shelf, "draw up a seating chart for the summer party", "barking", "wrong")
    assert shelf.injected(like) == []


def test_a_word_that_this_person_always_types_counts_for_less(shelf):
    def wording():
        return shelf.recaller.search("the invoice looks odd", Scope())[0].signals["wording"]

    project(shelf, "pdf").embed()
    before = wording()
    for number in range(40):
        log(shelf, f"change the invoice, step {number}")
    assert wording() < 0.8 * before


def test_tuning_fits_the_captured_gate_and_an_older_fit_stays_in_use(shelf):
    project(shelf, "release", "terraform", "pnpm").embed()
    asked = {"get this out to prod": "release", "rds is running out of disk": "terraform"}
    questions = [(p, Scope(), shelf.index.at(shelf.home.vault / f"{n}.md").id) for p, n in asked.items()]
    shipped, before = load_weights(shelf.home), shelf.recaller.search("get this out to prod", Scope())[0]
    weights = tune(shelf.recaller, questions * 8, ["how do I poach an egg"])
    assert [model for model in shipped if weights[model] != shipped[model]] == ["captured"]
    save_weights(shelf.home, weights)
    assert before.score < 0.5 < shelf.recaller.search("get this out to prod", Scope())[0].score
    older = {"gate": shipped["gate"] | {"bias": -9.0}}
    save_weights(shelf.home, older)
    assert load_weights(shelf.home) == shipped | older


def test_midway_through_a_session_a_captured_note_needs_better_odds(shelf):
    prompt = "is demo-a redeployed?"
    (hit,) = save(shelf, demo=DEMO).recaller.search(prompt, Scope())
    set_config(shelf.home.config_file, "recall.strictness", hit.score / (1 - hit.score) / 1.5)
    assert shelf.injected(prompt) == ["demo"]
    assert shelf.injected(prompt, previous="Rename the basket class") == []


def test_a_captured_note_without_asked_as_comes_where_a_document_clearly_would(shelf):
    bodies = {name.removesuffix(".md"): text.split("\n---\n", 1)[1] for name, text in PROJECT.items()}
    rows = map(json.loads, CASES.with_name("captured-prompts.jsonl").read_text("utf-8").splitlines())
    prompts = [row["prompt"] for row in rows if row["needed"]]
    save(shelf, **bodies)
    best = {prompt: hit for prompt in prompts for hit in recall(shelf, prompt).hits[:1] if hit.score > 0.7}
    source = "---\nsources:\n  - {session: claude/a, turn: 1}\n---\n"
    save(shelf, **{name: source + body for name, body in bodies.items()})
    assert len(best) >= 5
    for prompt, hit in best.items():
        assert hit.note.path in [each.note.path for each in recall(shelf, prompt).hits], prompt
