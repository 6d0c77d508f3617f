import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.home.errors import InputError
from afterword.manage.evals.question_file import read_questions
from afterword.manage.evals.questions import load_questions
from afterword.manage.evals.stats import is_clear_loss, quantile, rate
from afterword.models.llm.testing import FakeModel


def test_the_model_writes_questions_without_seeing_asked_as(recaller, home, cli):
    def write(prompt):
        cases = json.loads(prompt[prompt.rindex("\n[\n") :])
        return {"questions": [{"number": c["number"], "prompt": f"help: {c['title']}"} for c in cases]}

    assert "writing model" in cli("eval", "make", status=1).stderr
    with FakeModel(home) as model:
        model.default = write
        cli("eval", "make", "-n", 15)
        first = load_questions(home)
        cli("eval", "make", "-n", 5)
    questions = load_questions(home)
    assert questions[:15] == first and len({question.note for question in questions}) == 20
    assert all(question.note.replace("-", " ") in question.prompt for question in questions)
    assert {question.half for question in questions} == {"tuning", "held-back"}
    assert len(model.prompts) == 3 and "never shown" not in "".join(model.prompts)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('{"prompt": "où; why?", "note": "ibex-quarry"}\r\n\r\n', "utf-16"),
        ('[\n {"Question": "où; why?", "Note": "ibex-quarry.md"}\n]', "utf-8-sig"),
        ('My questions\r\n\r\nNote;Prompt\r\nibex-quarry;"où; why?"\r\n;\r\n', "cp1252"),
        ("```csv\nprompt,note\noù; why?,ibex-quarry\n```\n", "utf-8"),
        ("prompt\tnote\noù; why?\tibex-quarry", "utf-8"),
    ],
)
def test_question_files_as_people_save_them(recaller, tmp_path, text, encoding):
    (tmp_path / "q").write_bytes(text.encode(encoding))
    assert [(q.prompt, q.note) for q in read_questions(recaller.store, tmp_path / "q")] == [
        ("où; why?", "ibex-quarry")
    ]


def test_a_bad_line_is_named_and_nothing_is_added(recaller, home, cli, tmp_path):
    (tmp_path / "q.csv").write_text("prompt,note\nwhy,ibex-quarry\nhow,unicorn\n")
    assert "line 3, names 'unicorn'" in cli("eval", "make", "q.csv", status=1).stderr
    assert load_questions(home) == []


@given(st.text('{}[]":,;\t\r\n\0 x') | st.text().map("prompt,note\n".__add__))
def test_any_file_is_read_or_refused(recaller, tmp_path, text):
    (tmp_path / "q").write_bytes(text.encode())
    with suppress(InputError):
        assert all(question.prompt for question in read_questions(recaller.store, tmp_path / "q"))


def test_intervals():
    wilson = rate([True] * 8 + [False] * 2)
    assert (wilson.low, wilson.high) == pytest.approx((0.490, 0.943), abs=0.001)
    median = quantile(list(range(100)), 0.5)
    assert median.low < 41 and median.mean == 50 and median.high > 59
    assert is_clear_loss(6, 0) and not is_clear_loss(3, 0) and not is_clear_loss(10, 6)
