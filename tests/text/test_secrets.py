import base64
import json
import random
import re
import string
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.text.secrets import has_secret, redact, redact_json

NOISE = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
ALPHABETS = {
    "A": string.ascii_letters + string.digits,
    "B": string.ascii_letters + string.digits + "+/",
    "H": "0123456789abcdef",
    "L": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + string.digits,
}
CHOSEN = ("hunter2", "Summer2024!", "Tr0ub4dor3", "p4ssw0rd#1", "Blue$ky77", "maple7tree")


def forms(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.replace("⏎", "\n").replace("⇥", "\t") for line in lines if not line.startswith("# ")]


def filled(form, seed):
    """The form's text, and the values that were put into it."""
    dice, values = random.Random(f"{form}{seed}"), []

    def fill(slot):
        kind, rest = slot[1][0], slot[1][1:]
        if kind in ALPHABETS:
            values.append("".join(dice.choices(ALPHABETS[kind], k=int(rest))))
        else:
            values.append(rest or dice.choice(CHOSEN))
        return values[-1]

    return re.sub("«(.*?)»", fill, form), values


def leaks(text, values):
    hidden = redact(text)
    return any(value[:6] in hidden or value[-6:] in hidden for value in values)


@pytest.mark.parametrize("seed", range(3))
def test_credentials_are_redacted_in_every_form(seed):
    assert [
        text for text, values in (filled(f, seed) for f in forms("secret_forms.txt")) if leaks(text, values)
    ] == []


def test_credentials_are_redacted_amid_other_lines_and_stay_so():
    for text, values in (filled(form, 0) for form in forms("secret_forms.txt")):
        output = f"Reading the settings\n{text}\nDone in 2s\n"
        assert not leaks(output, values), text
        assert redact(output).startswith("Reading the settings\n") and redact(output).endswith("Done in 2s\n")
        assert not has_secret(redact(output)), text


@pytest.mark.parametrize(
    "template",
    [
        "line one\nghp_{}",
        "curl -H 'Authorization: Bearer {}'",
        'cd app\ncurl -u "ann:{}" example.com',
        "a=1\nDB_PASS={}\nb=2",
        '{{"apiKey": "{}"}}',
        '- name: DB_PASSWORD\n  value: "{}"',
        "-----BEGIN PRIVATE KEY-----\n{}",
    ],
)
def test_credentials_are_redacted_inside_json_text(template):
    assert NOISE[4:20] not in redact(json.dumps({"output": template.format(NOISE)}))


def test_a_key_that_was_encoded_again_is_redacted():
    encoded = base64.b64encode(f"-----BEGIN RSA PRIVATE KEY-----\n{NOISE * 9}".encode()).decode()
    assert redact(f"tls: {encoded}") == "tls: [redacted]"


@pytest.mark.parametrize("seed", range(3))
def test_prose_names_and_placeholders_are_left_alone(seed):
    texts = [filled(form, seed)[0] for form in forms("harmless_forms.txt")]
    assert [redact(text) for text in texts if has_secret(text)] == []


def test_a_key_names_its_value_in_json():
    given = [{"db_password": "hunter2x9", "user": "hunter2x9"}, {"name": "API_TOKEN", "value": NOISE}]
    assert redact_json({"env": given, "Cookie": f"id={NOISE}"}) == {
        "env": [
            {"db_password": "[redacted]", "user": "hunter2x9"},
            {"name": "API_TOKEN", "value": "[redacted]"},
        ],
        "Cookie": "id=[redacted]",
    }


PIECES = [
    "token",
    "PASSWORD",
    "=",
    " ",
    '"',
    NOISE,
    "ghp_",
    "://a:",
    "@",
    "\n",
    "Bearer ",
    "curl -u a:",
    " is ",
]


@given(st.lists(st.sampled_from(PIECES)))
def test_redacting_twice_changes_nothing_more(pieces):
    once = redact("".join(pieces))
    assert redact(once) == once
