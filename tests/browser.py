"""A pytest plugin with Playwright's `page`, on a real Chromium.

Tests take turns at one tab, which is cleared between them, because a new tab costs as much as a short test.

The browser is the one that the CHROMIUM setting names, else one on PATH, else Playwright's own.

To use a stock Firefox instead, set FIREFOX to its program. Firefox ESR 153 works with Playwright 1.63, but
lacks a command that 1.65 and later send, so put the older one first on the path:

    pip install --target /tmp/playwright playwright==1.63.0
    FIREFOX=firefox-esr PYTHONPATH=/tmp/playwright pytest tests/sdk/viewer tests/arena/web

There `emulate_media` does nothing, and `fill` adds to a number field's value unless it is cleared first.
"""

import os
import shutil
from contextlib import ExitStack, contextmanager, suppress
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
_FLAGS = [
    *("--disable-gpu", "--disable-quic", f"--disable-features={_FEATURES_OFF}"),
    *("--in-process-gpu", "--enable-features=NetworkServiceInProcess2"),  # Two processes fewer.
    "--force-gpu-mem-available-mb=0",  # Pages are laid out but get no pixels. Drop this to take a screenshot.
]
_NO_BROWSER = "No Chromium found: install it, set CHROMIUM to its path, or run `playwright install chromium`."
_REPORT_VIOLATIONS = """
document.addEventListener("securitypolicyviolation", (event) => {
  console.error(`Content-Security-Policy violation: ${event.violatedDirective} ${event.blockedURI}`);
});
"""
# Not before the page has ended, since until then its scripts may store more.
_EMPTY_STORAGE_ON_LEAVING = """
if (location.host) addEventListener("pagehide", () => {
  localStorage.clear();
  sessionStorage.clear();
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


@contextmanager
def running_browser():
    """While Playwright runs, its event loop makes `asyncio.run` fail in this thread.

    So it must stop before other tests begin, and those that use it run their coroutines in another thread.
    """
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        launched = _launch(playwright)
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def browser():
    with running_browser() as launched:
        yield launched


@pytest.fixture
def console_errors():
    """What `page` has complained of. A test that provokes an error (a 4xx is one) checks and clears it."""
    return []


@pytest.fixture
def page(browser, console_errors):
    """A blank 1280 by 800 page. Any console error, uncaught exception or CSP violation fails the test."""

    def note(message):
        if message.type == "error":
            console_errors.append(f"{message.text} ({message.location['url']})")

    def note_refusal(response):
        if response.status >= 400:
            console_errors.append(f"The server responded with a status of {response.status} ({response.url})")

    listeners = {"console": note, "weberror": lambda error: console_errors.append(str(error.error))}
    if os.environ.get("FIREFOX"):  # Chromium logs these to its console by itself.
        listeners["response"] = note_refusal
    if not browser.contexts:
        browser.new_context().new_page().context.add_init_script(_REPORT_VIOLATIONS)
    [context] = browser.contexts
    [page] = context.pages
    page.set_viewport_size({"width": 1280, "height": 800})
    with _cleared_afterwards(page):
        for event, listener in listeners.items():
            context.on(event, listener)
        yield page
        if not page.is_closed():
            page.wait_for_timeout(0)  # Playwright hands over the messages in transit only while it is called.
        for event, listener in listeners.items():
            context.remove_listener(event, listener)
    assert not console_errors, "The browser reported errors:\n" + "\n".join(console_errors)


@pytest.fixture
def refused(page, console_errors):
    """Call it with the statuses that the page was meant to get, which the browser logs as errors."""

    def check(*statuses):
        page.wait_for_timeout(0)
        assert [error.partition("status of ")[2][:3] for error in console_errors] == list(map(str, statuses))
        console_errors.clear()

    return check


@pytest.fixture
def clock(page):
    """The page's clock, for a test that sets it. That can't be undone, so the next test gets a new tab."""
    yield page.clock
    page.wait_for_timeout(0)
    page.close()


@contextmanager
def _cleared_afterwards(page):
    """Undo all that a test does to a tab, or if that fails, close it with everything that it has stored."""
    from playwright.sync_api import Error

    on, once, add_init_script = page.on, page.once, page.add_init_script
    additions = ExitStack()

    def remove_later(event, listener):
        @additions.callback
        def remove():
            with suppress(KeyError):  # One that was added for once may have been used.
                page.remove_listener(event, listener)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "on", lambda *listening: (on(*listening), remove_later(*listening)))
        patch.setattr(page, "once", lambda *listening: (once(*listening), remove_later(*listening)))
        patch.setattr(page, "add_init_script", lambda text: additions.enter_context(add_init_script(text)))
        try:
            yield
        except Error:  # As when the page has crashed.
            page.context.close()
            raise
    try:
        additions.close()
        for other in set(page.context.pages) - {page}:
            other.close()
        page.evaluate(_EMPTY_STORAGE_ON_LEAVING)
        page.goto("about:blank")
        page.unroute_all(behavior="ignoreErrors")
        page.mouse.move(0, 0)
        page.emulate_media(color_scheme="light", reduced_motion="no-preference")
        page.context.set_offline(False)
        page.context.clear_permissions()
    except Error:
        page.context.close()
