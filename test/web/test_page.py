import cv2
from garage import IN_LEFT
from stores import concept

from vision_memory_ros.records import Source

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def test_a_photo_is_taught_from_explained_and_corrected(serve, browser, memory, left, tmp_path):
    cv2.imwrite(str(tmp_path / "left.png"), left)
    with browser.console(serve().address) as page:
        browser.expect(page.get_by_text("No frames are arriving")).to_be_visible()
        page.set_input_files("#photo", tmp_path / "left.png")
        browser.drag(page, IN_LEFT["red bin"], left.shape[1])
        page.keyboard.type(f"{MARKUP}\n")
        browser.expect(page.locator(".box.conceptual")).to_have_text(MARKUP)
        browser.click(page, IN_LEFT["red bin"], left.shape[1])
        browser.expect(page.locator("#inspector progress")).to_have_count(7)
        browser.expect(page.locator("#inspector .steps b")).to_have_text(["static", "dynamic", "conceptual", "AI"])
        page.get_by_label("Its name").fill("crate")
        page.keyboard.press("Enter")
        browser.expect(page.locator(".box.conceptual")).to_have_text("crate")
    assert memory.recognize(left)[0].result.name == "crate"


def test_review_by_keyboard(serve, browser, memory):
    concept(memory, "mugg", Source.AI)
    memory.add_dynamic(MARKUP, MARKUP, source=Source.AI, confidence=0.6)
    memory.add_dynamic("Drill", "Kept in the shed.")
    memory.remember("The drill is in the attic")
    with browser.console(f"{serve().address}#review") as page:
        cards = page.locator(".item")
        browser.expect(page.locator(".item h2")).to_have_text(["drill", MARKUP, "mugg"])
        browser.expect(page.locator(".sides .said")).to_have_text(["Kept in the shed.", "The drill is in the attic"])
        for keys, left in (("jv", 2), ("rmug\n", 1), ("n", 0)):
            page.keyboard.type(keys)
            browser.expect(cards).to_have_count(left)
    assert [memory.lookup(name).verified for name in (MARKUP, "mug", "mugg", "attic")] == [True, True, False, True]


def test_facts_are_seeded_found_edited_and_forgotten(serve, browser, memory, tmp_path):
    concept(memory, "ball")
    (tmp_path / "facts.csv").write_text(f"memoryKey,title,content\nball,Ball,{MARKUP}\npen,Pen,Blue.\n")
    with browser.console(f"{serve().address}#memory") as page:
        page.set_input_files("#seed", tmp_path / "facts.csv")
        page.locator(".tile").click()
        browser.expect(page.locator("dialog .said").last).to_have_text(MARKUP)
        page.keyboard.press("Escape")
        page.get_by_label("Search").fill("blu")
        browser.expect(page.locator("#facts b")).to_have_text(["Pen"])
        page.get_by_role("button", name="Edit").click()
        page.get_by_label("Content").fill("Dark blue.")
        page.get_by_role("button", name="Save").click()
        browser.expect(page.locator("#facts .clipped")).to_have_text("Dark blue.")
        page.get_by_role("button", name="Edit").click()
        browser.expect(page.locator("dialog .rows .tag")).to_have_text(["edit", "seed"])
        page.get_by_role("button", name="Forget").click()
        browser.expect(page.locator("#facts")).to_contain_text("None matches")
    assert [row["title"] for row in memory.records("static")] == ["Ball"]
