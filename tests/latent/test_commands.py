import subprocess
import sys

import pytest

from afterword.home.errors import AfterwordError, NotFoundError
from afterword.latent.arms import ARMS
from afterword.latent.checkpoint import StaleError, read_record
from afterword.latent.vectors import cache_file


@pytest.fixture
def write(home):
    def write_note(name, body, header=""):
        home.vault.mkdir(parents=True, exist_ok=True)
        text = f"---\ntitle: {name}\n{header}\n---\n{body}\n"
        (home.vault / f"{name}.md").write_text(text, encoding="utf-8")

    return write_note


def titles(result):
    return {source["title"] for source in result["sources"]}


def test_ask_reads_only_what_recall_could_inject(run, checkpoint, write, make_repository, monkeypatch):
    write("global", "The port is 1111.\n\n## History\n\n- 2025-01-01: The port was 9999.")
    write("shop", "The port is 2222.", "project: github.com/acme/shop")
    write("elsewhere", "The port is 3333.", "project: github.com/acme/other")
    write("old", "The port is 4444.", "status: superseded")
    write("waiting", "The port is 5555.", "status: proposed")
    write("quiet", "The port is 6666.", "muted: true")
    assert run("latent", "ask", "Which port?", "--arm", "text", "--json")["excerpts"] == [
        "global: The port is 1111."
    ]
    monkeypatch.chdir(make_repository())
    result = run("latent", "ask", "Which port?", "--json")
    assert (titles(result), result["chunks"]) == ({"global", "shop"}, 2)


def test_pure_leaves_the_text_out_and_both_ways_show_their_sources(run, checkpoint, write):
    for number in range(5):
        write(f"note{number}", f"Service {number} listens on port 80{number}. It is written in Rust.")
    ways = (["--arm", "hybrid"], ["--pure"], ["--arm", "text"])
    hybrid, pure, text = (run("latent", "ask", "Which port?", "--json", *way) for way in ways)
    assert [len(result["excerpts"]) for result in (hybrid, pure, text)] == [3, 0, 3]
    assert pure["prompt_tokens"] < text["prompt_tokens"] < hybrid["prompt_tokens"]
    shares = [source["attention"] for source in hybrid["sources"]]
    assert len(shares) == 3
    assert shares == sorted(shares, reverse=True)
    assert any(source["influence"] for source in hybrid["sources"])
    assert "Read 10 chunks of 5 notes" in run("latent", "ask", "Which port?")


def test_a_vault_over_the_limit_is_narrowed_by_search(run, checkpoint, write):
    for number in range(6):
        write(f"note{number}", "The kiln fires at dawn." if number == 3 else "Lunch is at noon.")
    assert titles(run("latent", "ask", "When does the kiln fire?", "--chunks", 1, "--json")) == {"note3"}


@pytest.mark.parametrize("source", ["--notes", "--folder"])
def test_forgetting_a_note_makes_stale_only_a_checkpoint_that_saw_it(
    run, home, models, checkpoint, write, source
):
    write("kept", "Owner: Platform")
    secret = run("remember", "The vault code is 4711 since March.", "--json")["id"]
    personal = ["--checkpoint", home.root / "personal.safetensors"]
    notes = [source] if source == "--notes" else [source, home.vault]
    assert secret in run("latent", "train", *notes, "--steps", 5, *models, *personal, "--json")["note_ids"]
    run("latent", "ask", "Which code?", *personal)
    assert cache_file(home).exists()
    run("forget", secret, "--yes")
    assert not cache_file(home).exists()
    for command in (["ask", "Which code?"], ["eval"], ["train"]):
        with pytest.raises(StaleError, match=secret):
            run("latent", *command, *personal)
    assert titles(run("latent", "ask", "Which code?", "--json")) == {"kept"}


def test_eval_runs_every_control_and_an_untrained_module_fails_it(run, checkpoint, write):
    results = run("latent", "eval", "--questions", 10, "--chunks", 16, "--json")
    assert list(results["arms"]) == list(ARMS)
    assert results["right_minus_wrong"] == {"mean": 0, "low": 0, "high": 0}
    tokens = {arm: figures["prompt_tokens"] for arm, figures in results["arms"].items()}
    assert tokens["right"] == pytest.approx(tokens["none"] + 16)
    assert tokens["none"] < tokens["text_top1"] < tokens["text_top3"] < tokens["hybrid"]
    largest = results["speed"][-1]
    assert largest["notes"] == 512 > largest["full_context"]["notes"]
    assert largest["pure"]["prompt_tokens"] < largest["full_context"]["prompt_tokens"] <= 512
    assert not read_record(checkpoint).verdict.carries_information
    write("one", "Lunch is at noon.")
    assert "no better with the right notes" in run("latent", "ask", "When is lunch?")
    assert "not shown to carry" in run(
        "latent", "eval", "--questions", 10, "--chunks", 1, "--arm", "none", "--no-speed"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", " "], "question is empty"),
        (["ask", "why " * 600], "characters long"),
        (["ask", "Why?"], "No note applies"),
        (["eval", "--arm", "left"], "no arm named 'left'"),
        (["ask", "Why?", "--pure", "--arm", "text"], "one of them"),
        (["eval", "--folder", "."], "go together"),
        (["train", "--replace", "--folder", "nowhere"], "no folder at"),
        (["train"], "fully trained"),
        (["train", "--minutes", "nan"], "more than 0"),
        (["train", "--minutes", 1, "--steps", 1], "one of them"),
        (["train", "--without", "salt"], "no addition named 'salt'"),
        (["train", "--replace", "--pooling", "cls"], "--encoder"),
        (["train", "--checkpoint", "."], "is a folder"),
    ],
)
def test_bad_input_is_refused_with_its_cause(run, checkpoint, arguments, cause):
    before = checkpoint.read_bytes()
    with pytest.raises(AfterwordError, match=cause):
        run("latent", *arguments)
    assert checkpoint.read_bytes() == before


def test_without_a_checkpoint_the_error_names_the_next_step(run):
    with pytest.raises(NotFoundError, match="afterword latent train"):
        run("latent", "eval")


def test_the_core_runs_without_the_extra_and_latent_names_it():
    script = (
        "import sys;"
        "sys.modules.update(dict.fromkeys(['torch', 'transformers', 'accelerate', 'safetensors']));"
        "from afterword.interfaces.cli.main import main; main()"
    )

    def without_extra(*arguments):
        return subprocess.run(
            [sys.executable, "-c", script, *arguments], capture_output=True, encoding="utf-8"
        )

    assert without_extra("search", "anything").returncode == 0
    refused = without_extra("latent", "train")
    assert refused.returncode == 1
    assert "`latent` extra" in refused.stderr
