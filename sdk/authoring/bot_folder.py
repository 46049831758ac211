"""The package that a bot's folder is imported as, so that its modules may use relative imports.

The folder is named in the environment, so that processes which the bot starts can import its modules too.
"""

import os as _os
from pathlib import Path as _Path

__path__ = [_os.environ["PANDA_BOT_FOLDER"]]
__package__ = __name__
__spec__.submodule_search_locations = __path__

if (_init := _Path(__path__[0], "__init__.py")).is_file():
    exec(compile(_init.read_bytes(), _init, "exec"))
