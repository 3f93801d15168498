"""The console in headless Chromium."""

import contextlib
import shutil

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
expect.set_options(timeout=60_000)


@contextlib.contextmanager
def console(address, width=1366, height=820):
    """On leaving, checks that the page raised nothing, and asked no other host for anything."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])
        page, faults = browser.new_page(viewport={"width": width, "height": height}), []
        own = address.partition("/?")[0], "data:", "blob:"
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(address)
        yield page
        browser.close()
    assert not faults


def drag(page, box, width):
    """`box` is in the pixels of a picture that is `width` wide."""
    expect(page.locator("#frame")).to_be_visible()
    stage = page.locator("#stage").bounding_box()
    x, y, w, h = (each * stage["width"] / width for each in box)
    page.mouse.move(stage["x"] + x, stage["y"] + y)
    page.mouse.down()
    page.mouse.move(stage["x"] + x + w, stage["y"] + y + h, steps=4)
    page.mouse.up()


def click(page, box, width):
    drag(page, (*box.centre, 0, 0), width)
