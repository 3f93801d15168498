import re

from ai_server import names
from garage import IN_RIGHT

from vision_memory_ros.records import Box


def test_teach_by_dragging_on_the_live_stream_and_reject_an_ai_answer(browser, start, ai, memory, right):
    ai.script = [names("<i>Sofa</i>", "Soft.")]
    with start({"console.enabled": "true", "console.port": 0}, ai.environment) as robot, robot.showing(right):
        address = re.search(r"console is at (\S+)", robot.log.read_text())[1]
        with browser.console(address) as page:
            browser.drag(page, IN_RIGHT["red bin"], right.shape[1])
            page.keyboard.type("red bin\n")
            browser.expect(page.locator(".box.conceptual")).to_have_text("red bin")
            unknown = robot.until(
                lambda result: not result.name and result.state == "confirmed" and result.box.x_offset < 300
            ).box
            browser.click(page, Box(unknown.x_offset, unknown.y_offset, unknown.width, unknown.height), right.shape[1])
            page.get_by_role("button", name="Ask the AI").click()
            browser.expect(page.locator("#inspector h2")).to_have_text("<i>Sofa</i>")
            page.get_by_role("link", name="Review").click()
            browser.expect(page.locator(".item img")).to_have_attribute("src", re.compile("^blob:"))
            page.keyboard.press("x")
            browser.expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert [(row["name"], row["status"]) for row in memory.records("conceptual")] == [
        ("red bin", "VERIFIED"),
        ("<i>Sofa</i>", "REJECTED"),
    ]
    assert len(ai.requests) == 1
