"""The tab that tests/browser.py hands from one test to the next."""

import pytest


@pytest.mark.parametrize("turn", range(2))
def test_a_test_finds_nothing_of_the_one_before(page, visit, turn):
    visit("/start")
    left = page.evaluate("[localStorage.length, sessionStorage.length, window.added, confirm('Sure?')]")
    assert left == [0, 0, None, False]

    page.evaluate("localStorage.left = sessionStorage.left = 'behind'")
    page.add_init_script("window.added = true")
    page.on("dialog", lambda dialog: dialog.accept())
    page.route("**/start", lambda route: route.abort())
