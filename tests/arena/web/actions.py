"""What tests do to a page."""

import os
import re

from tests.waiting import wait_until


def fill(form, **values):
    for label, value in values.items():
        box = form.get_by_label(re.compile(f"^{label.replace('_', ' ')}"))
        if "FIREFOX" in os.environ:  # There `fill` adds to what a number field holds.
            box.clear()
        box.fill(str(value))


def press(part, button):
    part.get_by_role("button", name=button, exact=True).click()


def hold(page, method):
    """Keep the page's next request of this method from the arena, until the returned function is called."""
    held = []
    page.route(
        "**/api/**", lambda route: held.append(route) if route.request.method == method else route.fallback()
    )

    def let_go():
        wait_until(lambda: page.wait_for_timeout(0) or held)
        held[0].continue_()
        page.unroute("**/api/**")

    return let_go


def lose_reply(page, address):
    """Let the next request to this address reach the arena, and drop its reply."""
    page.route(address, lambda route: (route.fetch(), route.abort()), times=1)
