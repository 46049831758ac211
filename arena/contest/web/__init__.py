"""The pages of an arena's contest."""

from arena.contest.web import pages

BLUEPRINTS = [pages.routes]
