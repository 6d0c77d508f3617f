"""`--project` and `--since`."""

import json
import time
from datetime import datetime

import pytest

from afterword.home.config import set_config
from afterword.home.errors import InputError
from afterword.home.project_names import scope_named
from afterword.text.periods import start_of

KNOWN = [
    "github.com/acme/shop",
    "github.com/acme/workshop",
    "github.com/acme/api",
    "gitlab.com/ana/api",
    None,
]


@pytest.mark.parametrize("name", ["shop", "Acme/Shop/", KNOWN[0], "git@github.com:acme/shop.git"])
def test_a_project_is_found_by_the_end_of_its_name(home, name):
    assert scope_named(home, name, KNOWN).project == KNOWN[0]


@pytest.mark.parametrize(
    "name, words", [("api", "More than one"), ("hop", "No project"), (".", "No project")]
)
def test_a_name_that_fits_no_single_project_lists_the_choices(home, name, words):
    with pytest.raises(InputError, match=f"{words}.*gitlab.com/ana/api"):
        scope_named(home, name, KNOWN)


def test_list_and_search_look_into_another_project(cli, home, make_repository):
    set_config(home.config_file, "encoder.model", "none")
    shop, api = make_repository(), make_repository("api", "git@github.com:acme/api.git")
    cli("remember", "The", "shop", "listens", "on", "8080", cwd=shop)
    cli("remember", "The API listens on 9090", cwd=api)
    for words in (["list", "--project", "shop"], ["search", "listens", "--project", shop]):
        found = json.loads(cli(*words, "--json", cwd=api).stdout)["notes"]
        assert [note["title"] for note in found] == ["The shop listens on 8080"]


def test_periods():
    assert start_of("7d") == pytest.approx(time.time() - 7 * 86_400, abs=60)
    assert start_of("2 weeks") == pytest.approx(start_of("336h"), abs=60)
    assert start_of("2026-05-26") == datetime(2026, 5, 26).timestamp()
    assert start_of("yesterday") < start_of("today") <= time.time()
    assert start_of("999999w") == start_of("all") == 0
    assert {start_of(text) for text in ("", "7", "-1d", "3 months", "2026-13-01", "0001-01-01")} == {None}


def test_log_since(cli, home):
    cli("remember", "Deploys freeze on Friday")
    with home.transaction() as db:
        db.execute("UPDATE journal SET time = time - 3 * 86400")
    assert "Deploys freeze" in cli("log", "--since", "4d").stdout
    assert "Nothing was learned or changed since" in cli("log", "--since", "2d").stdout
    assert "not a period" in cli("log", "--since", "soon", status=2).stderr
