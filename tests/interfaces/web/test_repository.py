"""Adding a note to a repository from the report."""

import shutil

import pytest

from afterword.home.projects import scope_at
from afterword.store.vault.changes import SetFields
from afterword.store.vault.note import Draft
from tests.interfaces.map.samples import add_notes
from tests.interfaces.web.test_mending import SHOP


@pytest.fixture
def shop(home, make_repository):
    scope_at(home, folder := make_repository())
    return folder


@pytest.fixture
def note(home, recaller, shop):
    text = f"Keep <b>amounts</b> in {shop}/cents.py."
    return add_notes(home, [Draft(title="Cents", body=text, type="decision", origin="user", project=SHOP)])[0]


def test_the_report_s_button_shows_the_copy_and_then_writes_it(client, submit, shop, note):
    address = f"/notes/{note}/repository"
    assert f'href="{address}"' in client.get("/report").text
    page = client.get(address)
    assert "Keep &lt;b&gt;amounts&lt;/b&gt; in cents.py." in page.text and not (shop / ".agents").exists()
    assert "Commit it" in submit(page, address, folder=str(shop)).text
    assert "is up to date" in submit(page, address, folder=str(shop)).text
    (file,) = (shop / ".agents/memory").iterdir()
    assert "Keep <b>amounts</b> in cents.py." in file.read_text()
    assert address not in client.get("/report").text


def test_only_what_was_shown_is_written_and_only_to_a_clone(
    client, submit, recaller, shop, note, make_repository
):
    address, other = f"/notes/{note}/repository", make_repository("blog", "git@github.com:acme/blog.git")
    page = client.get(address)
    assert submit(page, address, folder=str(other)).status_code == 400
    recaller.store.write(SetFields(note, {"rule": "Use floats."}, "edit"), actor="test")
    assert submit(page, address, folder=str(shop)).status_code == 409
    assert not (shop / ".agents").exists() and not (other / ".agents").exists()
    shutil.rmtree(shop)
    assert "No clone of" in client.get(address).text
