"""Streaming JSON, and zips that are unsafe or damaged."""

import io
import json
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterword.home.errors import InputError, LimitError
from afterword.manage.transfer import json_stream, zips
from afterword.manage.transfer.formats.json_files import JsonFile
from afterword.manage.transfer.items import Counts
from afterword.store.archive import Archive
from tests.manage.transfer.exports import chatgpt, claude, mem0, zipped

TRICKY = st.text('{}[]"\\,é日😀 \n', max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TRICKY,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY, inner, max_size=3),
    max_leaves=8,
)


def read(data):
    return list(json_stream.objects(io.BytesIO(data), lambda size: None))


@given(
    items=st.lists(st.dictionaries(TRICKY, VALUES, max_size=3), max_size=4),
    chunk=st.integers(4, 40),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"]),
    as_lines=st.booleans(),
)
def test_objects_come_back_wherever_the_chunks_end(items, chunk, encoding, as_lines):
    text = "\n".join(map(json.dumps, items)) if as_lines else json.dumps(items, ensure_ascii=False, indent=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_CHUNK", chunk)
        assert read(text.encode(encoding)) == items


@pytest.mark.parametrize("chunk", [9, 10, 1000])
def test_values_that_are_no_objects_are_counted_and_a_code_fence_is_not(monkeypatch, chunk):
    monkeypatch.setattr(json_stream, "_CHUNK", chunk)
    assert read(b'```json\n[null, {"a": 1}, "{ \\" b", -4.5, {"b": 2}, true]\n```') == [
        {},
        {"a": 1},
        {},
        {},
        {"b": 2},
        {},
    ]


def places_in(value):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield value, key
        yield from places_in(child)


@settings(max_examples=300)
@given(st.data())
def test_a_field_of_any_wrong_kind_costs_at_most_its_own_item(data):
    memories = {
        "conversations_memory": "a",
        "project_memories": {"p": "b"},
        "memory_files": [{"content": "c"}],
    }
    item = data.draw(st.sampled_from([chatgpt, claude, lambda: mem0("m", "Text."), lambda: memories]))()
    holder, key = data.draw(st.sampled_from(list(places_in(item))))
    holder[key] = data.draw(VALUES)
    assert list(JsonFile("a.json", [item, chatgpt("last")]).items())[-1].key == "chatgpt/last"


def test_a_huge_or_deep_object_is_skipped_without_being_held(monkeypatch):
    monkeypatch.setattr(json_stream, "OBJECT_LIMIT", 1_000_000)
    deep = b'{"a":' + b"[" * 200_000 + b"]" * 200_000 + b"}"
    data = b'[{"a": "' + b"x" * 20_000_000 + b'"}, ' + deep + b', {"b": "caf\xe9"}]'
    tracemalloc.start()
    huge, nested, last = read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ("larger than the limit" in huge.reason, "too deeply" in nested.reason, last) == (
        True,
        True,
        {"b": "café"},
    )
    assert peak < len(data) / 2


@pytest.mark.parametrize(
    "name", ["../up.json", "a/../../up.json", "/root.json", "..\\up.json", "C:\\up.json"]
)
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_zip_that_names_a_path_outside_is_refused_whole(bring, home, name, is_nested):
    bad = {"z.zip": zipped({name: "[]"})} if is_nested else {name: "[]"}
    with pytest.raises(InputError, match="leads outside it, so nothing was imported"):
        bring(zipped({"conversations.json": [chatgpt()], **bad}))
    assert Archive(home).count() == 0


def test_a_zip_with_a_link_is_refused(bring):
    link = zipfile.ZipInfo("link.json")
    link.external_attr = 0o120777 << 16
    with pytest.raises(InputError, match="a link"):
        bring(zipped({link: "target"}))


def test_zips_within_a_zip_share_one_limit(bring, monkeypatch):
    monkeypatch.setattr(zips, "ALWAYS_ALLOWED", 1_000_000)
    padded = zipped({"a.json": json.dumps([chatgpt()]) + " " * 600_000})
    assert bring(zipped({"1.zip": padded})).sessions.added == 1
    with pytest.raises(LimitError, match="expands past the limit of 1,000,000 bytes"):
        bring(zipped({"1.zip": padded, "2.zip": padded}))
    for _ in range(4):
        padded = zipped({"inner.zip": padded})
    with pytest.raises(LimitError, match="4 zips deep"):
        bring(padded)


def test_damage_costs_only_the_damaged_part(bring):
    packed = bytearray(zipped({"a.json": [chatgpt("c1")], "b.json": [chatgpt("c2")], "c.zip": "not a zip"}))
    with pytest.raises(InputError, match="damaged or incomplete zip"):
        bring(bytes(packed[:-30]))
    packed[60] ^= 0xFF
    report = bring(bytes(packed))
    assert (report.sessions, report.skipped) == (Counts(added=1), 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\x89PNG\0\xff", "holds no sessions"),
        ([{"a": 1}], "holds no sessions"),
        ('[{"mapping": {"a"', "cut off"),
    ],
)
def test_what_is_not_recognised_says_so(bring, content, message):
    with pytest.raises(InputError, match=message):
        bring(content)
