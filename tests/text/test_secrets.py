import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.text.secrets import redact, redact_json

NOISE = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.mark.parametrize(
    "template",
    [
        "ghp_{}",
        "github_pat_{}",
        "sk-ant-api03-{}",
        "xoxb-{}",
        "AIza{}",
        "キーはhf_{}です",
        "line one\\nghp_{}",
        "eyJhbGciOiJI.eyJzdWIiOiIx.{}",
        "postgres://app:{}@db/shop",
        "curl -H 'Authorization: Bearer {}'",
        "export STRIPE_SECRET_KEY={}",
        "aws_secret_access_key = {}",
        '{{"apiKey": "{}"}}',
        "the password is {}",
        "mysql --password {}",
        "https://example.com/feed?access_token={}&page=2",
        "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n{}\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\n{}",
    ],
)
def test_credentials_are_redacted_however_they_are_wrapped(template):
    text = template.format(NOISE)
    for form in (text, json.dumps({"output": text})):
        assert NOISE[4:20] not in redact(form)


@pytest.mark.parametrize(
    "text",
    [
        "Reset your password in the admin page; the token expires after 24 hours.",
        "The password is required, and the secret is stored in the team vault.",
        "The release script needs GH_TOKEN, kept in the vault entry shop/release-bot.",
        "API_KEY=$API_KEY TOKEN=${{ secrets.TOKEN }} PASSWORD=<yours>",
        "token = os.environ['TOKEN']; password = settings.db_password",
        "max_tokens: 100000, MAX_TOKEN=200000",
        "commit 453e9edbdf2be4165b65cbcce7342ac7bb9c4859 in task-0123456789abcdefghijkl",
        "postgres://app:$PASSWORD@db/shop and http://localhost:8080/a@b",
        "Use Basic authentication or token introspection.",
        "credentials: /etc/app/credentials2.json",
    ],
)
def test_prose_and_placeholders_are_left_alone(text):
    assert redact(text) == text


def test_a_key_names_its_value_in_json():
    assert redact_json({"env": [{"db_password": "hunter2x9", "user": "hunter2x9"}]}) == {
        "env": [{"db_password": "[redacted]", "user": "hunter2x9"}]
    }


@given(st.lists(st.sampled_from(["token", "=", " ", '"', NOISE, "ghp_", "://a:", "@", "\n", "Bearer "])))
def test_redacting_twice_changes_nothing_more(pieces):
    once = redact("".join(pieces))
    assert redact(once) == once
