"""A pytest plugin with Playwright's `page`, on a real Chromium.

The browser is the one that the CHROMIUM setting names, else one on PATH, else Playwright's own.
"""

import os
import shutil
from pathlib import Path

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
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


def _find_chromium(playwright):
    if setting := os.environ.get("CHROMIUM"):
        return shutil.which(setting) or pytest.fail(f"CHROMIUM is {setting!r}, which is no program.")
    own = playwright.chromium.executable_path
    return next(filter(None, map(shutil.which, _NAMES)), own if Path(own).exists() else None)


# While Playwright runs, its event loop makes `asyncio.run` fail in this thread. So it must stop before
# another module's tests begin, and a module that uses it runs its own coroutines in another thread.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = _find_chromium(playwright)
        if path is None:
            (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(_NO_BROWSER)
        chromium = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        yield chromium
        chromium.close()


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

    expect.set_options(timeout=30_000)
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.add_init_script(_REPORT_VIOLATIONS)
    context.on("console", note)
    context.on("weberror", lambda error: console_errors.append(str(error.error)))
    page = context.new_page()
    yield page
    if not page.is_closed():
        page.wait_for_timeout(0)  # Playwright hands over the messages in transit only while it is called.
    context.close()
    assert not console_errors, "The browser reported errors:\n" + "\n".join(console_errors)
