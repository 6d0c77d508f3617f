import re
from dataclasses import replace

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
    page = visit("/map")
    expect(page.locator(".labels")).to_have_attribute("aria-description", re.compile("Postgres"))
    seen = [picture(page)]
    for key in ("+", "ArrowLeft", "0"):
        page.keyboard.press(key)
        seen.append(picture(page))
    assert len(set(seen)) == 3 and seen[-1] == seen[0]
    page.keyboard.press("Enter")
    expect(page.locator("#reader")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".labels")).to_be_focused()


def test_back_restores_the_prompt_and_escape_clears_it(visit, ids):
    page = visit("/map")
    page.fill("#prompt", PROMPT)
    page.locator("#found button").first.click()
    page.click("#zoom-in")
    before = picture(page)
    page.get_by_role("link", name="Open with sources").click()
    page.go_back()
    expect(page.locator("#found")).to_contain_text(DRAFTS[0].title)
    expect(page.locator("#prompt")).to_have_value(PROMPT)
    assert picture(page) == before
    page.press("#prompt", "Escape")
    expect(page.locator("#found")).to_be_empty()
    expect(page.locator("#prompt")).to_have_value("")
    expect(page.locator("#stage")).not_to_have_class("dimmed")


def test_a_new_note_appears_and_projects_keep_their_colours(visit, home, recaller):
    def colours():
        rows = "rows => rows.map(({ children: [key, name] }) => [name.innerText, key.style.background])"
        return dict(page.eval_on_selector_all("#legend button", rows))

    names = [f"git.example.com/a-very-long-company-name/platform-team/{end}" for end in ("api", "shop")]
    add_notes(home, [replace(draft, project=name) for draft, name in zip(DRAFTS, names, strict=False)])
    page = visit("/map")
    page.locator("#colour-by").get_by_text("Project").click()
    before = colours()
    assert set(before) == {"api", "shop"} and len(set(before.values())) == 2
    add_notes(home, [replace(DRAFTS[5], project=names[1]), replace(DRAFTS[6], project="example.com/docs")])
    expect(page.locator("#count")).to_have_text("4 notes")
    assert before.items() < colours().items()


def test_a_small_map_on_a_phone(browser, server, home):
    long = replace(DRAFTS[0], body="A line.\n\n" * 200)
    first, *_ = add_notes(home, [long, *DRAFTS[4::4]])
    address = server.keys.url().replace("/?", "/map?")
    with browser.new_context(
        viewport={"width": 390, "height": 760}, has_touch=True, reduced_motion="reduce"
    ) as phone:
        page = phone.new_page()
        page.goto(address)
        labels = page.locator(".labels")
        expect(labels).to_have_attribute("aria-description", re.compile("Titles"))
        assert all(draft.title in labels.get_attribute("aria-description") for draft in DRAFTS[::4])
        page.goto(f"{address}&note={first}")
        page.wait_for_selector(".labels[aria-description]")
        for _ in range(3):
            page.keyboard.press("+")
        x, y = centre(page)
        for tap in (page.touchscreen.tap, page.mouse.click):
            tap(
                *((x - 20, y + 28) if tap == page.touchscreen.tap else (x + 100, y))
            )  # beside it; on its title
            expect(page.get_by_role("heading", name=long.title)).to_be_visible()
            page.locator("#reader .button").scroll_into_view_if_needed()
            expect(page.locator("#reader-close")).to_be_in_viewport(ratio=1)
            page.click("#reader-close")


def test_colours_and_a_prompt(visit, story):
    page = visit("/map")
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
    page = visit("/")
    expect(page.locator("h1")).to_have_text("Nothing remembered yet")
    add_notes(home, DRAFTS[:3])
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
    labels = visit("/map").locator(".labels")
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
