"""Reports in headless Chromium, for the tests and the benchmarks."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 800}
TIMEOUT_MILLISECONDS = 20_000
_OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def launch_browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        yield browser
        browser.close()


@contextmanager
def open_page(browser, path):
    """Yield the fully drawn page. Any error in its console fails, as does any network request."""
    page, errors = browser.new_page(viewport=LAPTOP, offline=True), []
    page.set_default_timeout(TIMEOUT_MILLISECONDS)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on(
        "request",
        lambda request: request.url.startswith(("http", "ws")) and errors.append(request.url),
    )
    try:
        page.goto(path.resolve().as_uri())
        page.wait_for_selector("body[data-drawn]")
        yield page
    finally:
        page.close()
        assert not errors, errors
