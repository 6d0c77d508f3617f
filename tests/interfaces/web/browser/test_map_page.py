import re

import pytest
from playwright.sync_api import expect

from tests.interfaces.map.samples import DRAFTS, add_notes
from tests.interfaces.web.lived_in import PROMPT, UNRELATED

pytestmark = pytest.mark.browser

REGIONS = re.compile("Regions in view")


def picture(page):
    page.evaluate(
        "async () => { await new Promise(requestAnimationFrame); await new Promise(requestAnimationFrame) }"
    )
    return page.evaluate("document.querySelector('.dots').toDataURL()")


def centre(page):
    box = page.locator("#stage").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.fixture
def ids(home, recaller):
    return add_notes(home, DRAFTS)


def test_hover_and_click_read_a_note_and_a_drag_pans(visit, ids):
    page = visit(f"/?note={ids[0]}")  # which puts its dot in the centre
    expect(page.locator(".labels")).to_have_attribute("aria-description", REGIONS)
    x, y = centre(page)
    page.mouse.move(x, y)
    expect(page.locator(".tip")).to_contain_text(DRAFTS[0].title)
    page.mouse.down()
    page.mouse.move(x - 200, y + 50, steps=3)
    page.mouse.up()
    expect(page.locator("#reader")).to_be_hidden()
    page.mouse.wheel(0, -200)  # the dot under the pointer stays there
    page.mouse.click(x - 200, y + 50)
    expect(page.locator("#reader")).to_contain_text("locks the orders table")
    page.get_by_role("link", name=DRAFTS[1].title).click()
    expect(page.locator("h1")).to_have_text(DRAFTS[1].title)
    page.go_back()
    page.wait_for_selector(".labels[aria-description]")
    page.mouse.move(x - 200, y + 50)
    expect(page.locator(".tip")).to_contain_text(DRAFTS[0].title)


def test_the_map_works_by_keyboard(visit, ids):
    page = visit("/")
    expect(page.locator(".labels")).to_have_attribute("aria-description", re.compile("Postgres"))
    seen = [picture(page)]
    for key in ("+", "ArrowLeft", "0"):
        page.press(".labels", key)
        seen.append(picture(page))
    assert len(set(seen)) == 3 and seen[-1] == seen[0]
    page.keyboard.press("Enter")
    expect(page.locator("#reader")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".labels")).to_be_focused()


def test_colours_and_a_prompt(visit, story):
    page = visit("/")
    for by, row in (("Type", "gotcha"), ("Project", "Everywhere"), ("Age", "This week"), ("Use", "Once")):
        page.locator("#colour-by").get_by_text(by).click()
        expect(page.locator("#legend")).to_contain_text(row)
    before = picture(page)
    page.locator("#legend button").first.click()
    assert picture(page) != before
    page.fill("#prompt", PROMPT)
    expect(page.locator("#found ol").first).to_contain_text(DRAFTS[0].title)
    expect(page.locator("#stage")).to_have_class("dimmed")
    page.fill("#prompt", UNRELATED)
    expect(page.locator("#stage")).not_to_have_class("dimmed")
    expect(page.locator("#found")).not_to_contain_text("Would be injected")


def test_no_notes_then_three(visit, home):
    expect(visit("/").locator("h1")).to_have_text("Nothing remembered yet")
    add_notes(home, DRAFTS[:3])
    page = visit("/")
    expect(page.locator("#count")).to_have_text("3 notes")
    page.press(".labels", "Enter")
    expect(page.locator("#reader")).to_contain_text("Postgres")


def test_finer_names_appear_on_zoom(visit, ids, tab):
    dots = range(900)
    grid = {
        "x": [dot % 30 * 6_000 - 90_000 for dot in dots],
        "y": [dot // 30 * 6_000 - 90_000 for dot in dots],
    }
    halves = {"names": ["West", "East"], "of": [dot % 30 // 15 for dot in dots]}
    squares = {"names": [f"Square {n}" for n in range(100)], "of": [d // 90 * 10 + d % 30 // 3 for d in dots]}
    data = grid | {"regions": [halves, squares], "ids": [], "remarks": []}
    tab.route("**/api/map", lambda route: route.fulfill(json=data))
    labels = visit("/").locator(".labels")
    expect(labels).to_have_attribute("aria-description", "Regions in view: West, East")
    tab.click("#zoom-in")
    tab.click("#zoom-in")
    expect(labels).to_have_attribute("aria-description", re.compile("Square"))


def test_the_exported_file_opens_with_no_server(tab, cli, ids, tmp_path):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    cli("map", "--out", out := tmp_path / "map.html")
    tab.goto(out.as_uri())
    expect(tab.locator(".labels")).to_have_attribute("aria-description", re.compile("Kubernetes"))
    assert requests == [out.as_uri()]
