import re

import pytest
from playwright.sync_api import expect

from afterword.hosts.transcripts import Turn
from afterword.store import recall_log
from afterword.store.archive import Archive
from afterword.store.vault.changes import Add
from afterword.store.vault.note import Draft, Source
from afterword.store.vault.store import Vault
from tests.interfaces.web.conftest import running
from tests.interfaces.web.lived_in import SESSION, ask

pytestmark = pytest.mark.browser

MARKUP = (
    "\"'></textarea></script><script>window.ran=1</script><img src=/planted onerror='window.ran=1'> {{7*7}}"
)
BODY = f"{MARKUP}\n\n[link](javascript:window.ran=1) ![picture](/planted)\n\n<iframe src=/planted></iframe>"


def assert_shown_as_text(page):
    expect(page.locator("body")).to_contain_text("<script>window.ran=1</script>")
    assert page.evaluate("window.ran") is None
    assert page.locator("[src*=planted], [href^=javascript], [onerror]").count() == 0


def test_html_in_notes_prompts_and_transcripts_is_only_text(visit, tab, cli, home, recaller, tmp_path):
    sources = (Source(SESSION, 1, MARKUP),)
    draft = Draft(title=MARKUP, body=BODY, description=MARKUP, type="user", origin="user", sources=sources)
    note = Vault(home).apply(Add(draft), actor="capture", batch=SESSION).id
    Vault(home).apply(Add(Draft(title=MARKUP, body=f"Also {BODY}", origin="external")), actor="capture")
    Archive(home).add_conversation(SESSION, [Turn(role="user", text=MARKUP)], title=MARKUP)
    recaller.index.refresh()
    ask(recaller, MARKUP)
    for path in ("", f"/{note}", f"/{note}/edit", f"/{note}/file", f"/{note}/forget"):
        assert_shown_as_text(visit(f"/notes{path}"))
    for path in ("/", "/brief", "/inbox", "/activity", "/sessions", f"/sessions/{SESSION}"):
        assert_shown_as_text(visit(path))
    expect(visit("/map").locator(".labels")).to_be_visible()  # `press` does not wait for the map to load
    tab.press(".labels", "Enter")
    expect(tab.locator("#reader")).to_be_visible()
    assert_shown_as_text(tab)
    cli("map", "--out", out := tmp_path / "map.html", "--text", "--audience", "me")
    tab.goto(out.as_uri())
    tab.press(".labels", "Enter")
    assert_shown_as_text(tab)


def press(page, key, then):
    with page.expect_navigation():
        page.keyboard.press(key)
    expect(page.locator("main")).to_contain_text(then)


def test_the_inbox_is_cleared_by_keyboard(visit, home, story):
    page = visit("/inbox")
    old, new = (half.bounding_box() for half in page.locator(".halves > *").all())
    assert old["y"] == new["y"] and old["x"] < new["x"]
    expect(page.locator("[data-step]").first).to_be_focused()
    page.keyboard.press("j")
    press(page, "2", "3 questions")
    expect(page.get_by_role("button", name="Undo")).to_be_in_viewport()
    press(page, "u", "4 questions")
    expect(page.locator("[data-step]").nth(1)).to_be_focused()  # the question that came back
    page.keyboard.press("k")
    for left in ("3 questions", "2 questions", "1 question", "Nothing to review"):
        expect(page.locator("[data-step]").first).to_be_focused()
        press(page, "1", left)
    assert Vault(home).get(story.proposal).approved


def test_a_note_is_found_edited_and_pinned_by_keyboard(visit, home, story):
    page = visit("/activity")
    page.keyboard.press("g")
    press(page, "n", "All in use")
    page.keyboard.type("/Friday")
    press(page, "Enter", "best first")
    page.keyboard.press("j")
    press(page, "Enter", "What used to hold")
    press(page, "e", "Triggers")
    page.fill(".editor", page.input_value(".editor").replace("12:00", "11:00 ☕"))
    press(page, "Control+Enter", "Saved.")
    press(page, "p", "Pinned")
    note = Vault(home).get(story.revised)
    assert note.pinned and "11:00 ☕" in note.body


def test_an_injection_is_marked_in_place(visit, home, story):
    page = visit("/activity")
    page.keyboard.press("j")
    for key, label, mark in (("h", "Helpful", "helpful"), ("w", "Wrong", "wrong"), ("w", "Wrong", None)):
        page.keyboard.press(key)
        button = page.get_by_role("button", name=label).first
        expect(button).to_have_attribute("aria-pressed", "true" if mark else "false")
        assert recall_log.entries(home)[0].notes[0].mark == mark


def test_the_theme_follows_the_system_and_a_choice_is_kept(visit, tab):
    def is_dark():
        return int(re.search(r"\d+", tab.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 99

    tab.emulate_media(color_scheme="dark")
    visit("/notes")
    assert is_dark()
    tab.click("#theme")
    visit("/inbox")
    assert not is_dark()


def test_no_page_is_wider_than_a_narrow_window(visit, tab, story):
    tab.set_viewport_size({"width": 390, "height": 760})
    for path in (
        "/",
        "/map",
        "/notes",
        "/notes/new",
        "/sessions",
        f"/notes/{story.revised}",
        "/brief",
        "/inbox",
        "/activity",
        "/health",
    ):
        assert visit(path).evaluate("document.documentElement.scrollWidth") <= 390, path
    assert min(text.bounding_box()["height"] for text in tab.locator(".chart text").all()) >= 12


def test_a_double_click_or_a_failed_request_shows_what_is_stored(visit, home, story):
    page = visit("/activity")
    helpful, wrong = (page.get_by_role("button", name=name).first for name in ("Helpful", "Wrong"))
    helpful.dblclick(delay=80)
    expect(page.locator(".effect").first).to_contain_text("prompts like this one get")
    page.route("**/mark", lambda route: route.abort())
    wrong.click()
    expect(page.locator("#failure")).to_contain_text("Not saved")
    assert [button.get_attribute("aria-pressed") for button in (helpful, wrong)] == ["true", "false"]
    assert recall_log.entries(home)[0].notes[0].mark == "helpful"
    approve = visit("/inbox").locator("[name=answer]").first
    approve.click()
    expect(page.locator("main")).to_contain_text("3 questions")
    approve.hover()
    page.mouse.down(click_count=2)  # the second half, on the page that came next
    page.mouse.up(click_count=2)
    press(page, "u", "4 questions")  # so the last answer was still the first click's


def test_notes_are_selected_and_muted_together(visit, home, story):
    page = visit("/notes?type=feedback")
    expect(page.locator(".selected")).to_be_hidden()
    page.check("#all")
    page.keyboard.press("Enter")  # which must not press the first button, Retire
    page.get_by_role("button", name="Mute").click()
    expect(page.locator("main")).to_contain_text("Muted 2 notes")
    assert page.url.endswith("?type=feedback") and Vault(home).get(story.taught).muted


def test_an_open_form_survives_a_restart(tab, home, recaller):
    with running(home) as first:
        tab.goto(first.keys.url().replace("/?", "/notes/new?"))
        tab.fill(".editor", "An hour of writing")
    tab.keyboard.press("Control+Enter")
    expect(tab.locator("#failure")).to_contain_text("not answering")
    with running(home) as second:
        tab.keyboard.press("Control+Enter")
        expect(tab.locator("#failure")).to_contain_text("was restarted")
        tab.context.new_page().goto(second.keys.url())
        press(tab, "Control+Enter", "Saved.")
    assert [note.body for note in Vault(home).notes()] == ["An hour of writing"]
