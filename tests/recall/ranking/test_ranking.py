"""What is found, what is injected, and what is held back."""

import json
import subprocess
import sys
import threading

import pytest

from afterword.home.config import set_config
from afterword.home.projects import Scope
from afterword.models.encoder.prepare import prepare_reranker
from afterword.models.encoder.reranker import Reranker
from afterword.recall.opening import open_recaller
from afterword.recall.ranking.fitting import tune
from afterword.recall.ranking.query import gist
from afterword.recall.ranking.trivial import is_trivial
from afterword.recall.ranking.weights import load_weights, reset_weights, save_weights
from tests.recall.ranking.library import NOTES

ASKED = {
    "why does the orders report take forever?": "index",
    "my dog keeps howling after sunset": "barking",
    "I botched a git rebase, how do I get my old branch back?": "rebase",
    "Mein Hund bellt und heult nachts, was kann ich tun?": "barking",
    "the worker container died with code 137": "oom",
}
UNRELATED = ["Who painted the Sistine Chapel?", "Rename the basket class to Cart.", "how do I poach an egg"]
CROSS = "cross-encoder/ms-marco-MiniLM-L6-v2"
FILLER = "".join(f"## Part {n}\n\n{f'Sentence {n} is about gardening tools. ' * 20}\n\n" for n in range(70))


@pytest.fixture
def full(shelf):
    shelf.fill(NOTES).embed()
    return shelf


def recall(shelf, prompt, **options):
    return shelf.recaller.recall(prompt, Scope(), **options)


def test_paraphrases_get_their_note_and_unrelated_prompts_none(full):
    assert {prompt: full.injected(prompt)[:1] for prompt in ASKED} == {p: [n] for p, n in ASKED.items()}
    assert [recall(full, prompt).verdict for prompt in UNRELATED] == ["nothing_close"] * 3


@pytest.mark.parametrize("with_vectors", [False, True])
def test_the_gate_works_with_one_note(shelf, with_vectors):
    assert recall(shelf, "nginx gzip").verdict == "no_notes"
    shelf.fill({"gzip": NOTES["gzip"]})
    if with_vectors:
        shelf.embed()
    assert shelf.injected("nginx sends JSON uncompressed") == ["gzip"]
    assert not any(shelf.injected(prompt) for prompt in [*UNRELATED, "set the list or the types on it"])


def test_a_note_without_a_vector_ranks_among_those_with_one(full):
    full.add("pump.md", "# Aquarium pump rattles\nSand in the impeller makes the pump rattle; rinse it.")
    assert full.index.pending() == 1
    assert full.injected("why does the aquarium pump rattle?") == ["pump"]
    assert full.found("why does the orders report take forever?")[0] == "index"


def test_a_large_folder_makes_the_gate_less_strict_for_the_vault_than_for_itself(shelf):
    shelf.fill({f"n{n}": f"# Part {n}\nSentence {n} is about gardening tools." for n in range(1000)})
    prompt = "nginx sends JSON uncompressed"
    path = shelf.add("gzip.md", NOTES["gzip"])
    (in_folder,) = shelf.recaller.search(prompt, Scope(), 1)
    path.unlink()
    shelf.write("gzip.md", NOTES["gzip"], shelf.home.vault)
    shelf.index.refresh()
    (in_vault,) = shelf.recaller.search(prompt, Scope(), 1)
    assert 1 - in_vault.score < (1 - in_folder.score) / 2
    assert not any(shelf.injected(prompt) for prompt in UNRELATED)


def test_asked_as_and_the_description_count(shelf):
    shelf.fill(
        {**NOTES, "a": "---\nasked_as: [Why is the kiosk frozen?]\n---\n# Watchdog\nIt needs a reset."}
    )
    shelf.add("b.md", "---\ndescription: barcode scanner pairing\n---\n# Dongle\nHold the button.")
    assert shelf.injected("the kiosk is frozen") == ["a"]
    assert shelf.injected("pairing the barcode scanner") == ["b"]


def test_the_excerpt_is_the_part_that_matched(shelf):
    shelf.fill({"long": f"# Handbook\n{FILLER}## Keys\n\nThe spare key to the boathouse is with Marta.\n"})
    (hit,) = shelf.recaller.search("who has the boathouse key", Scope())
    assert "with Marta" in hit.excerpt and hit.excerpt.startswith("…")


def test_history_matches_only_on_request(shelf):
    shelf.add(
        "a.md", "# Queue\nWe use SQS.\n\n## History\n- 2026-01-02: We used RabbitMQ.\n", shelf.home.vault
    )
    assert shelf.found("rabbitmq") == shelf.injected("rabbitmq") == []
    (hit,) = shelf.recaller.search("rabbitmq", Scope(), history=True)
    assert hit.excerpt == "History: 2026-01-02: We used RabbitMQ."


def test_near_copies_take_one_place_and_variants_their_own(shelf):
    shelf.fill(NOTES | {f"copy{n}": f"{NOTES['backup-prod']} {n}" for n in ("ok", "yes", "fyi", "btw", "hm")})
    prompt = "how long are database backups kept?"
    assert len(shelf.injected(prompt)) == 2 and "backup-staging" in shelf.injected(prompt)
    assert "backup-staging" in shelf.found(prompt)[:2]
    assert len(shelf.found("production backups frankfurt")) == 7


def test_a_near_copy_with_another_figure_is_not_hidden(shelf):
    old = "# API port\nIn local development the orders API listens for requests on port 8080"
    shelf.fill({"old": old, "new": f"{old.replace('8080', '9090')}, not 8080"})
    assert sorted(shelf.injected("which port does the orders API listen on?")) == ["new", "old"]


def test_a_page_takes_only_the_last_place(shelf):
    ways = ["clogs with sand", "leaks at its seal", "hums loudly", "stops in winter", "trips the fuse"]
    shelf.fill({f"n{n}": f"# Pump {way}\nThe aquarium pump {way}." for n, way in enumerate(ways)})
    for name in ("page1", "page2"):
        shelf.add(
            f"{name}.md", f"---\ntype: page\n---\n# Aquarium pump\nAquarium pump {name}", shelf.home.vault
        )
    assert [name[0] for name in shelf.injected("aquarium pump")] == ["n", "n", "n", "p"]
    assert [name[0] for name in shelf.found("aquarium pump")][:4] == ["n", "n", "n", "p"]
    assert len(shelf.found("aquarium pump")) == 7


def test_muted_notes_are_found_and_never_injected(shelf):
    shelf.fill(NOTES).add("own.md", "---\nmuted: true\n---\n# Aquarium pump\nRinse it.", shelf.home.vault)
    assert shelf.injected("nginx gzip compression") == ["gzip"]
    set_config(shelf.home.config_file, "recall.muted", [str(shelf.folder / "gzip.md")])
    for prompt, name in (("nginx gzip compression", "gzip"), ("aquarium pump", "own")):
        assert (shelf.found(prompt)[0], shelf.injected(prompt)) == (name, [])
        assert recall(shelf, prompt).passed_over[0].reason.startswith("It is muted.")


def test_a_note_already_given_is_not_replaced_by_a_weaker_one(full):
    given = [hit.note.id for hit in recall(full, "how long are database backups kept?").hits]
    assert recall(full, "how long are database backups kept?", exclude=given).verdict == "already_told"


def test_a_follow_up_borrows_from_the_previous_prompt(full):
    previous = "How long do we keep the production database backups?"
    assert "backup-staging" in full.injected("and for staging?", previous=previous)[:2]
    assert "staging-login" not in full.injected("and for staging?", previous=previous)
    assert full.injected("how do I poach an egg", previous=previous) == []


def test_a_long_paste_keeps_its_error_and_its_question(full):
    log = [
        f"npm http fetch GET 200 registry/{chr(97 + n % 26) * 3}{chr(97 + n // 26 % 26)}" for n in range(9000)
    ]
    error, question = "npm error code EUSAGE: lock file out of step", "Why does npm ci do this?"
    paste = "\n".join([*log[:50], question, *log[:4000], error, *log[4000:]][:6000])
    assert error in gist(paste[-150_000:], 700)
    assert question in gist(paste, 700)
    assert full.injected("\n".join([*log[:300], error, *log[300:600], question, *log[:9]])) == ["lockfile"]


def test_strictness_and_max_notes_are_honoured(shelf):
    shelf.fill(NOTES)
    set_config(shelf.home.config_file, "recall.max_notes", 1)
    assert len(shelf.injected("how long are database backups kept?")) == 1
    set_config(shelf.home.config_file, "recall.strictness", 1e9)
    assert shelf.injected("how long are database backups kept?") == []


def test_replies_and_machine_turns_are_trivial():
    assert all(
        map(is_trivial, ["yes", "Go on.", "ok, do option 2", "继续", "/clear", "<task-notification>x", "👍"])
    )
    assert not any(map(is_trivial, ["C++", "重启", "EUSAGE", "/etc/hosts is ignored", "404"]))


def test_the_cross_encoder_reorders_and_a_stuck_one_is_not_waited_for(full, monkeypatch):
    prompt, release = "how long are database backups kept?", threading.Event()
    fused = full.found(prompt)
    prepare_reranker(CROSS)
    set_config(full.home.config_file, "recall.reranker", CROSS)
    set_config(full.home.config_file, "recall.reranker_seconds", 60.0)
    assert recall(full, prompt).hits[0].signals["reranker"] > 0
    set_config(full.home.config_file, "recall.reranker_seconds", 0.05)
    monkeypatch.setattr(Reranker, "score", lambda *_: release.wait())
    assert full.found(prompt) == full.found(prompt) == fused
    release.set()


def test_tuning_learns_from_the_vaults_questions_and_can_be_reset(full):
    shipped, noise = (
        load_weights(full.home),
        ["keep the production of honey in Frankfurt for ninety days"] * 5,
    )
    ids = {name: full.index.at(full.folder / f"{name}.md").id for name in NOTES}
    weights = tune(full.recaller, [(prompt, Scope(), ids[name]) for prompt, name in ASKED.items()], noise)
    before = full.recaller.search(noise[0], Scope())[0].score
    save_weights(full.home, weights)
    assert full.recaller.search(noise[0], Scope())[0].score < min(before, 0.51)
    assert full.injected("the worker container died with code 137") == ["oom"]
    (full.home.root / "ranker.json").write_text(json.dumps({"rank": {"cosine": "high"}}))
    assert load_weights(full.home) == shipped
    save_weights(full.home, weights)
    reset_weights(full.home)
    assert load_weights(full.home) == shipped != weights


def test_keyword_recall_imports_nothing_heavy(shelf):
    shelf.fill(NOTES)
    script = (
        "import sys\nfrom afterword.home import Home\nfrom afterword.home.projects import Scope\n"
        "from afterword.recall.opening import open_recaller\n"
        "assert open_recaller(Home(), vectors=False).recall('nginx gzip compression', Scope()).hits\n"
        "assert not {'numpy', 'onnxruntime', 'tokenizers', 'yaml'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert open_recaller(shelf.home, vectors=False).similar("nginx", Scope()) == []


def test_side_requests_do_not_weaken_the_sentence_that_matches(shelf):
    shelf.fill(NOTES)
    need = "Make nginx compress JSON with gzip."
    task = f"Rename the basket class to Cart. {need} Then bump the copyright year in the footer."
    alone, among = (shelf.recaller.search(prompt, Scope())[0] for prompt in (need, task))
    assert alone.note == among.note
    assert among.signals["sentence"] == alone.signals["sentence"] > 0
    assert among.signals["coverage"] < alone.signals["coverage"] / 2


def test_weights_tuned_before_a_signal_existed_still_apply(shelf):
    shipped = load_weights(shelf.home)
    older = {name: 1.5 for name in shipped["rank"] if name != "sentence"}
    save_weights(shelf.home, {"rank": older})
    assert load_weights(shelf.home) == shipped | {"rank": older | {"sentence": 0.0}}
