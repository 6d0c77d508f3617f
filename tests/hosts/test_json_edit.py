import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.hosts.json_edit import loads, rewrite

WORDS = st.sampled_from(["a", "b", "http://x/*", '"},', "é\\"])
VALUES = st.recursive(
    st.none() | st.integers(2, 5) | WORDS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=10,
)
GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", ' // c, "d\n', "/* ] */"])


def written(data, value):
    """`value` as JSON with comments, odd spacing and last commas."""
    if not isinstance(value, dict | list):
        return json.dumps(value)
    labelled = (
        [(f"{json.dumps(k)}{data.draw(GAPS)}:", v) for k, v in value.items()]
        if isinstance(value, dict)
        else [("", v) for v in value]
    )
    body = ",".join(data.draw(GAPS) + label + written(data, v) + data.draw(GAPS) for label, v in labelled)
    body += "," * (bool(value) and data.draw(st.booleans())) + data.draw(GAPS)
    return f"{{{body}}}" if isinstance(value, dict) else f"[{body}]"


@given(st.data(), VALUES, VALUES)
def test_any_value_can_be_rewritten_as_any_other(data, old, new):
    text = written(data, {"x": old})
    assert rewrite(text, {"x": old}) == text
    assert loads(rewrite(text, {"x": new}), comments=True, last_commas=True) == {"x": new}


@pytest.mark.parametrize(
    "text",
    [
        '{"a":[1],"n":1.50}',
        '{\r\n\t"a": [\r\n\t\t1\r\n\t]\r\n}\r\n',
        '// mine\n{\n    "a": [1], // why\n    "u": "\\u00e9" // and why\n}',
        '{\n  "a": [1,],\n}\n',
    ],
)
def test_adding_and_removing_gives_back_the_same_bytes(text):
    old = loads(text, comments=True, last_commas=True)
    grown = rewrite(text, {**old, "a": [1, {"b": 2}], "z": {"y": [3]}})
    assert ("\r\n" in text) == (grown.count("\r\n") == grown.count("\n"))
    assert rewrite(grown, old) == text


def test_extensions_are_refused_unless_allowed():
    for text in ('{"a": 1,}', "{} // c"):
        with pytest.raises(ValueError):
            loads(text)


@pytest.mark.parametrize("text", ["{,}", '{"a": [ /* none */ ,]}', '{"a": 1,,}'])
def test_a_comma_that_follows_no_value_is_not_a_last_comma(text):
    with pytest.raises(json.JSONDecodeError):
        loads(text, comments=True, last_commas=True)
