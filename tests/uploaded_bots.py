"""Puts uploaded bots straight into a store, for tests and benchmarks of how they play."""

import io

from arena.core.model import ADMIN, Uploaded
from arena.store.files import FileSet
from tests.uploads import FIRST

RANDOM_ACTION = """
import random
def decide(decision):
    return random.choice([legal for name in {action.id for action in decision.legal_actions}
                          for legal in decision.legal_actions if legal.id == name])
"""
"""Its moves depend on the seed for `random`, and on the order of a set of strings."""


def store_bot(store, name, files=FIRST, owner=ADMIN, **fields):
    """Make a bot of these files, or of this bot.py, or give the bot of this name its next version."""
    files = {"bot.py": files.encode()} if isinstance(files, str) else files
    stored = FileSet.of((path, io.BytesIO(content)) for path, content in files.items())
    store.files.put(owner.id, stored)
    fields["hosting"] = Uploaded(stored.sha256, stored.sha256, ".", stored.size)
    if bot := store.bots.directory().named(name):
        return store.bots.update(bot.id, fields, new_version=True)
    return store.bots.create(owner, name, fields, None)
