"""Terms and passages."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterword.store.index.passages import passages
from afterword.store.vault.note import Draft
from afterword.text.terms import terms

NOTES = {
    "cpp": "Templates in C++ are slow to compile",
    "c": "Pointers in C are easy to misuse",
    "sharp": "Records in C# are values",
    "scope": "Call a::b before anything",
    "apart": "Call b and then a, with 21 or 1.0",
    "version": "Pinned to 1.0.21 for now",
    "dont": "We don’t deploy on Fridays",
    "path": "Edit src/hooks/recall.py first",
    "words": "The src of hooks, to recall in py",
    "hyphen": "The pre-commit step",
    "operator": "NEAR the door AND NOT outside",
    "chinese": "修改配置之后需要重启服务才能生效",
    "japanese": "設定を変更したら再起動が必要です",
    "korean": "설정을 바꾼 뒤에는 서버를 다시 시작하세요",
    "glued": "请调用getUserName函数",
    "russian": "Резервные копии хранятся тридцать дней",
}
QUERIES = {
    "C++": "cpp",
    "c#": "sharp",
    "a::b": "scope",
    "1.0.21": "version",
    "don't": "dont",
    "src/hooks/recall.py": "path",
    "recall.py": "path",
    "pre-commit": "hyphen",
    "NEAR": "operator",
    "NOT AND": "operator",
    "重启": "chinese",
    "変更": "japanese",
    "서버": "korean",
    "getUserName": "glued",
    "user name": "glued",
    "резервная копия": "russian",
}


def test_odd_queries_find_their_note(shelf):
    shelf.fill(NOTES)
    assert {query: shelf.found(query)[0] for query in QUERIES} == QUERIES


@pytest.mark.parametrize("with_vectors", [False, True])
def test_no_text_makes_search_raise(shelf, with_vectors):
    shelf.fill(NOTES)
    if with_vectors:
        shelf.embed()
    pieces = st.one_of(st.characters(exclude_categories=()), st.sampled_from([*QUERIES, *'"*(: \n\0\ud800']))

    @settings(max_examples=60)
    @given(st.lists(pieces, max_size=30).map("".join))
    def check(query):
        assert {*shelf.found(query), *shelf.injected(query, previous=query[::-1])} <= NOTES.keys()

    check()


@given(st.text())
def test_terms_are_short_and_hold_no_space(text):
    assert all(term.split() == [term] and len(term) <= 80 for term in terms(text))


@given(st.lists(st.sampled_from(["# Head\n", "word " * 90, "\n", "\n\n", "```\n", "x" * 700, "字" * 300])))
def test_passages_cover_the_body_and_are_bounded(parts):
    body = "".join(parts)
    found = passages(Draft(title="Title", body=body))
    assert "".join(body[passage.start : passage.end] for passage in found) == body
    assert all(passage.text.startswith("Title") and len(passage.text) < 2000 for passage in found)


def test_an_edit_keeps_the_digests_of_other_sections():
    sections = [f"## Part {number}\n\n{f'Sentence {number}. ' * 50}\n\n" for number in range(3)]
    before = passages(Draft(title="T", body="".join(sections)))
    after = passages(
        Draft(title="T", body="".join([sections[0], "## New\n\n" + "Other. " * 80 + "\n\n", sections[2]]))
    )
    assert [old.digest == new.digest for old, new in zip(before, after, strict=True)] == [True, False, True]
