"""A pytest plugin with Playwright's `page`, on a real Chromium.

The browser is the one that the CHROMIUM setting names, else one on PATH, else Playwright's own.

To use a stock Firefox instead, set FIREFOX to its program. Firefox ESR 153 works with Playwright 1.63, but
lacks a command that 1.65 and later send, so put the older one first on the path:

    pip install --target /tmp/playwright playwright==1.63.0
    FIREFOX=firefox-esr PYTHONPATH=/tmp/playwright pytest tests/sdk/viewer tests/arena/web

There `emulate_media` does nothing, and `fill` adds to a number field's value unless it is cleared first.
"""

import os
import shutil
from pathlib import Path

import pytest

_NAMES = (
    "chromium-headless-shell",  # The same engine with no windows around it, so a page costs a third less.
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
)
# The address bar's hidden pages would double each test's cost. This list replaces Playwright's own, so it
# repeats those that keep the browser steady and off the network.
_FEATURES_OFF = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,RenderDocument,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,PaintHolding,HttpsUpgrades,"
    "AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch"
)
_FLAGS = ["--disable-gpu", "--disable-quic", f"--disable-features={_FEATURES_OFF}"]
_NO_BROWSER = "No Chromium found: install it, set CHROMIUM to its path, or run `playwright install chromium`."
_REPORT_VIOLATIONS = """
document.addEventListener("securitypolicyviolation", (event) => {
  console.error(`Content-Security-Policy violation: ${event.violatedDirective} ${event.blockedURI}`);
});
"""


def _program_named_by(setting):
    name = os.environ.get(setting)
    return name and (shutil.which(name) or pytest.fail(f"{setting} is {name!r}, which is no program."))


def _find_chromium(playwright):
    own = playwright.chromium.executable_path
    return next(filter(None, map(shutil.which, _NAMES)), own if Path(own).exists() else None)


def _launch(playwright):
    if firefox := _program_named_by("FIREFOX"):
        return playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
    path = _program_named_by("CHROMIUM") or _find_chromium(playwright)
    if path is None:
        (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(_NO_BROWSER)
    return playwright.chromium.launch(executable_path=path, args=_FLAGS)


# While Playwright runs, its event loop makes `asyncio.run` fail in this thread. So it must stop before
# another module's tests begin, and a module that uses it runs its own coroutines in another thread.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = _launch(playwright)
        yield launched
        launched.close()


@pytest.fixture
def console_errors():
    """What `page` has complained of. A test that provokes an error (a 4xx is one) checks and clears it."""
    return []


@pytest.fixture
def page(browser, console_errors):
    """A fresh 1280 by 800 page. Any console error, uncaught exception or CSP violation fails the test."""
    from playwright.sync_api import expect

    def note(message):
        if message.type == "error":
            console_errors.append(f"{message.text} ({message.location['url']})")

    def note_refusal(response):
        if response.status >= 400:
            console_errors.append(f"The server responded with a status of {response.status} ({response.url})")

    expect.set_options(timeout=30_000)
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.add_init_script(_REPORT_VIOLATIONS)
    context.on("console", note)
    context.on("weberror", lambda error: console_errors.append(str(error.error)))
    if os.environ.get("FIREFOX"):  # Chromium logs these to its console by itself.
        context.on("response", note_refusal)
    page = context.new_page()
    yield page
    if not page.is_closed():
        page.wait_for_timeout(0)  # Playwright hands over the messages in transit only while it is called.
    context.close()
    assert not console_errors, "The browser reported errors:\n" + "\n".join(console_errors)
