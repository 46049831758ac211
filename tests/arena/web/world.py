"""A real arena with a past, for the pages to show. Tests may add to it, but play no more rated games."""

import json
from contextlib import ExitStack
from itertools import count

from tests.arena_in_parts import ArenaInParts
from tests.bad_bots import RawBot
from tests.crowd import SHORT_GAMES, Crowd
from tests.waiting import wait_until

INVITE = "open-sesame"
MARKUP = "</title></script><img src=x onerror=alert(1)>\"'&amp;{{7*7}}"
LONG_NAME = "W" * 40
FOREIGN_NAME = "דביבון.浣熊"
RIVALS = ["rocky", "bandit", LONG_NAME, FOREIGN_NAME]


def misbehaves(call):
    """Markup in every note, and in an error page at its second decision."""
    if call.request["decision"]["number"] == 2:
        call.reply(MARKUP.encode(), 500)
    else:
        call.reply(call.choice(b', "note": %b' % json.dumps(MARKUP).encode()))


class World(ExitStack):
    def __init__(self, commands):
        super().__init__()
        short_reviews = {"MOST_GAMES": 3, "MOST_GAMES_BEFORE": 1}  # Each owner's visit to a bot starts one.
        self.admin = ArenaInParts(commands, constants=short_reviews, ARENA_INVITE=INVITE).admin()
        self.url = self.admin.url
        self.crowd = self.enter_context(Crowd())
        self.clumsy = self.enter_context(RawBot(misbehaves))
        self._serials = count(1)

        self.owner = self.admin.sign_up("alley-cats")
        self.owner.register("clumsy", self.clumsy.url, description=MARKUP + "W" * 400)
        for place, name in enumerate(RIVALS):
            self.owner.register(name, self.crowd.url(f"rival{place}"))
        self.league = self._play(name=MARKUP, bots=["clumsy", *RIVALS], rounds=2)
        self.owner.post("/bots/rocky/versions", label=MARKUP)
        self.foursome = self._play(name="W" * 80, bots=RIVALS, table_size=4, rounds=1)
        wait_until(lambda: [sum(row["games"] for row in self.board(size)) for size in (2, 4)] == [80, 16])

    def board(self, table_size):
        return self.admin.everything("/leaderboard", table_size=table_size)

    def newcomer(self, bots=0):
        """A fresh account, with its `name` and the names of its `bots`."""
        name = f"team{next(self._serials)}"
        user = self.admin.sign_up(name)
        user.name, user.bots = name, [f"{name}-{letter}" for letter in "abcd"[:bots]]
        for bot in user.bots:
            user.register(bot, self.crowd.url(bot))
        return user

    def start_short(self, user, **settings):
        return user.start(**{"bots": user.bots, "rounds": 1, "rules": SHORT_GAMES} | settings)

    def _play(self, **settings):
        return self.owner.finish(self.owner.start(**settings))["id"]


def sign_in(page, user):
    """As if in an earlier visit, which saves loading the account page."""
    me = user.get("/me")
    account = json.dumps({"name": me["name"], "admin": me["admin"], "key": user.key}, separators=(",", ":"))
    page.add_init_script(f"if (location.host) localStorage['trash-pandas-account'] = {json.dumps(account)}")


def rows_of(page, table):
    """The words in each cell of a table's body."""
    return (
        page.get_by_role("table", name=table)
        .locator("tbody tr")
        .evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.innerText.split(/\\s+/)))")
    )
