import json
from dataclasses import replace

import pytest

from afterword.home.notices import faults, take_untold
from afterword.home.projects import Scope
from afterword.manage import evals
from afterword.manage.evals.answers import compare_answers, sample_cases
from afterword.manage.evals.daily import STAGE
from afterword.manage.evals.measure import measure
from afterword.manage.evals.question_file import read_questions
from afterword.manage.evals.questions import Question, add_questions, load_questions
from afterword.manage.evals.stats import rate
from afterword.manage.evals.tune import is_better
from afterword.models.llm.testing import FakeModel
from afterword.store import recall_log
from tests.rig import write_transcript


@pytest.fixture(autouse=True)
def questions(recaller, question_file):
    add_questions(recaller.home, read_questions(recaller.store, question_file))


def test_a_run_scores_each_method_and_explains_each_miss(home, cli):
    add_questions(home, [Question("mountain goats freeze", "ibex-quarry", "file")])
    result = json.loads(cli("eval", "run", "--json").stdout)
    assert result["methods"].keys() == {"whole", "keywords", "vectors"}
    top4 = result["methods"]["keywords"]["top4"]
    assert top4["low"] < top4["mean"] == 48 / 49 < top4["high"]
    (miss,) = (miss for miss in result["misses"] if miss["prompt"] == "mountain goats freeze")
    assert miss["path"].endswith("ibex-quarry.md") and "neither words nor meaning" in miss["cause"]
    assert "49 questions" in cli("eval", "run").stdout and len(evals.history(home)) == 2


def test_the_daily_run_reports_a_drop_until_it_is_accepted(recaller, home, cli):
    evals.run_due(recaller)
    for path in home.vault.glob("*-quarry.md"):
        path.write_text(f"---\nid: {path.stem}\ntitle: Emptied\n---\nNothing.")
        path.rename(path.with_name(f"{abs(hash(path.stem))}.md"))
    recaller.index.refresh()
    evals.run_due(recaller)
    assert len(evals.history(home)) == 1
    home.db.execute("UPDATE eval_runs SET time = time - 90000")
    evals.run_due(recaller)
    assert "12 of 48" in faults(home)[STAGE] and faults(home)[STAGE] in take_untold(home)
    cli("eval", "run", "--accept")
    assert faults(home) == {}


def test_tuning_is_kept_only_if_the_held_back_half_gains(recaller, cli):
    tuned = json.loads(cli("eval", "tune", "--json").stdout)
    assert tuned["after"]["questions"] == sum(q.half == "held-back" for q in load_questions(recaller.home))
    now = measure(recaller, "held-back")
    assert now.injected.mean == tuned["after" if tuned["kept"] else "before"]["injected"]["mean"]

    def scoring(right, wrong):
        flags = [[number < count for number in range(now.questions)] for count in (right, wrong)]
        return replace(now, injected=rate(flags[0]), wrong=rate(flags[1]))

    assert is_better(scoring(15, 0), scoring(10, 0))
    assert not is_better(scoring(11, 0), scoring(10, 0)) and not is_better(scoring(15, 5), scoring(10, 0))


@pytest.mark.parametrize("judge", ["fair", "always A"])
def test_answers_are_judged_blind_against_a_control(recaller, home, judge):
    def reply(prompt):
        cases = json.loads(prompt[prompt.rindex("\n[\n") :])
        if "notes" in cases[0]:
            knows = [case["request"] in case["notes"] for case in cases]
            return {"answers": [{"number": n, "answer": str(k)} for n, k in enumerate(knows, 1)]}
        assert all(case.keys() == {"number", "request", "reference", "A", "B"} for case in cases)
        fair = ["tie" if c["A"] == c["B"] else "A" if c["A"] == "True" else "B" for c in cases]
        sides = fair if judge == "fair" else "A" * len(cases)
        return {"verdicts": [{"number": n, "better": side} for n, side in enumerate(sides, 1)]}

    with FakeModel(home) as model:
        model.default = reply
        arms = compare_answers(recaller, sample_cases(recaller.store, 20))
    assert (arms["recall"].preference.low > 0.5) is (judge == "fair")
    assert arms["unrelated"].preference.low <= 0.5 <= arms["unrelated"].preference.high


def test_live_use_is_read_from_the_archive_and_a_mark_becomes_a_question(recaller, rig, home, cli, tmp_path):
    rig.start_service()
    for session, answer in (("used", "I will pass --drain-first."), ("ignored", "Noted.")):
        assert rig.ask("the ibex quarry job stalls again", session_id=session)
        transcript = write_transcript(tmp_path / f"{session}.jsonl", "the ibex quarry job stalls again")
        transcript.write_text(transcript.read_text().replace("Noted.", answer))
        cli("capture", transcript)
    recall_log.set_mark(home, recall_log.entries(home)[0].id, "ibex-quarry", "helpful")
    usage = json.loads(cli("eval", "live", "--json").stdout)
    assert (usage["used"]["mean"], usage["opened"]["mean"], usage["helpful"]) == (0.5, 0, 1)
    assert Question("the ibex quarry job stalls again", "ibex-quarry", "mark") in load_questions(home)
    assert recaller.recall("the ibex quarry job stalls again", Scope()).hits
