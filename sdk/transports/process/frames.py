"""The messages between `BotProcess` and the SDK's runner. Both ends are always of the same release."""

from enum import IntEnum
from struct import Struct

KEYBOARD_VARIABLE = "PANDA_HAS_KEYBOARD"
"""Set where the runner should report a debugger."""
IMPORT_PATH_VARIABLE = "PANDA_IMPORT_PATH"
"""The bot's `sys.path`. Unlike PYTHONPATH, it can't hide a module from the runner itself."""
LOAD_SEED_VARIABLE = "PANDA_LOAD_SEED"
"""Seeds `random` before the bot is loaded, so that what it draws on import is the same at every start."""
PARAMS_VARIABLE = "PANDA_PARAMS"
"""The query that the runner loads the bot with."""

REQUEST_HEAD = Struct("<IQB16s")
"""The body's length, the request's number, its flags, and the seed for `random`."""
SEEDED, QUIET = 1, 2
LOAD_AGAIN = 4
"""The body is no request, but a query to load the bot with. The reply is its `PARAMS`, as JSON."""

REPORT_HEAD = Struct("<IQB")
"""The body's length, the request's number (0 while loading), and a `RunnerReport`."""

INTERRUPT = Struct("<Q")
"""The number of a request to give up. It has a pipe of its own, since the runner is busy at the time."""


class RunnerReport(IntEnum):
    DONE = 0
    """The bot is loaded, or the body is its reply."""
    FAILED = 1
    """The body says why the bot could not be loaded, or could not answer."""
    INTERRUPTED = 2
    """The body says where the bot was."""
    DEBUGGING = 3
    """The bot has stopped in a debugger. Another report follows."""
