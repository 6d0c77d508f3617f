import json
from itertools import chain

import pytest

from afterword.home.errors import AfterwordError, InputError
from afterword.latent.arms import ARMS
from afterword.latent.checkpoint import read_record
from afterword.latent.exams import folder_exam, states
from afterword.latent.folder import Folder


def test_a_folder_is_trained_on_and_asked_about_with_every_arm(run, home, models, folder, checkpoint):
    notes, file = folder
    trained = run("latent", "train", "--folder", notes, "--steps", 5, *models, "--replace", "--json")
    assert len(trained["note_ids"]) >= 6
    quickly = ["--chunks", 6, "--no-speed"]
    results = run("latent", "eval", "--folder", notes, "--questions-file", file, *quickly, "--json")
    assert (list(results["arms"]), results["questions"]) == (list(ARMS), 8)
    assert {name: group["questions"] for name, group in results["groups"].items()} == {
        "words": 3,
        "identifier": 5,
    }
    assert read_record(checkpoint).best_arm == results["default_arm"]
    synthetic = run("latent", "eval", "--questions", 10, "--arm", "right", *quickly, "--json")
    assert results.keys() == synthetic.keys()
    shown = run("latent", "eval", "--folder", notes, "--questions-file", file, "--arm", "right", *quickly)
    assert "was trained on" in shown


def test_only_the_right_store_has_the_note_and_a_swap_changes_only_the_answer(home, folder):
    exam = folder_exam(Folder(home, folder[0]).questions(folder[1]), [], 5, 0, sentences=True)

    def text(*ranges):
        return [exam.passages[place].text for place in chain(*ranges)]

    for case in exam.cases:
        assert len(text(case.gold, *case.others)) == len(text(*case.wrong)) == 5
        assert states(" ".join(text(case.gold)), case.answer)
        assert not set(case.gold) & set(chain(*case.others, *case.wrong))
        assert text(case.twin) == [line.replace(case.answer, case.rivals[0]) for line in text(case.gold)]
        assert len({case.answer, *case.rivals}) == 4


def test_one_question_gets_its_stores_from_the_rest_of_the_folder(home, folder):
    opened = Folder(home, folder[0])
    first = opened.questions(folder[1])[:1]
    (case,) = folder_exam(first, opened.notes(0), 4, 0, sentences=True).cases
    assert (sum(map(len, case.wrong)), len(case.rivals)) == (4, 3)
    with pytest.raises(InputError, match="only one note"):
        folder_exam(first, [], 4, 0, sentences=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_read_alike(home, folder, encoding):
    line = r'{"question": "Où est le café préféré?", "answer": 8443, "note": "ops\\0.md"}'
    folder[1].write_bytes(f"{line}\r\n\r\n".encode(encoding))
    (asked,) = Folder(home, folder[0]).questions(folder[1])
    assert (asked.text, asked.answer, asked.note.title) == ("Où est le café préféré?", "8443", "Billing")


def row(**changes):
    return json.dumps({"question": "Why?", "answer": "x", "note": "ops/0.md"} | changes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "holds no questions"),
        (f"{row()}\n{{", "line 2: This is not JSON"),
        ("[]", "no `question`"),
        (row(answer=" "), "no `answer`"),
        (row(answer="x" * 201), "characters long"),
        (row(note="ops/missing.md"), "no file within"),
        (row(note="../asked.jsonl"), "no file within"),
        ("1\n" * 10_001, "over 10,000"),
    ],
    ids=range(8),
)
def test_a_bad_questions_file_is_refused_with_its_line_and_cause(run, checkpoint, folder, text, cause):
    folder[1].write_text(text, encoding="utf-8")
    with pytest.raises(AfterwordError, match=cause):
        run("latent", "eval", "--folder", folder[0], "--questions-file", folder[1])
