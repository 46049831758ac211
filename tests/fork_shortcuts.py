"""What else tests/fork_server.py spares a command: its parts' imports, and making the Flask app."""

import gc
import logging
import os
import runpy
import signal
import subprocess
import sys
import traceback
from functools import partial
from types import SimpleNamespace

from arena.local import supervisor
from arena.server import gunicorn_app
from arena.server.app import create_app


def install():
    supervisor._Session = type("_Session", (supervisor._Session, _PopenWithoutExec), {})
    gunicorn_app.create_app = partial(_app_for, {local: _spare_app(local) for local in (False, True)})


def _spare_app(local_only):
    """Should `create_app` come to use more of the arena than these two settings, this fails."""
    return create_app(SimpleNamespace(settings=SimpleNamespace(public_url=None, local_only=local_only)))


def _app_for(spare_apps, arena):
    if arena.settings.public_url:
        return create_app(arena)
    app = spare_apps[arena.settings.local_only]
    app.extensions["arena"] = arena
    return app


class _PopenWithoutExec(subprocess.Popen):
    """Prepares a child as usual, but where that would start a new Python, it runs the module itself."""

    def __init__(self, command, *, preexec_fn, **options):
        def run_module():
            preexec_fn()
            _forget_the_parent(options["env"], options["pass_fds"])
            _run_and_exit(command[3:])

        is_python = command[:3] == [sys.executable, "-P", "-m"]
        super().__init__(command, preexec_fn=run_module if is_python else preexec_fn, **options)


def _forget_the_parent(environment, files_to_keep):
    gc.freeze()  # Or the parent's garbage would close files whose numbers are in use again.
    gc.enable()
    open_files = {int(name) for name in os.listdir("/proc/self/fd")}  # noqa: PTH208
    for file in open_files - {0, 1, 2, *files_to_keep}:
        os.closerange(file, file + 1)  # Unlike `close`, it doesn't mind the one that was only for the list.
    os.environ.clear()
    os.environ.update(environment)
    logging.root.handlers.clear()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)


def _run_and_exit(module_and_arguments):
    sys.argv, status = module_and_arguments, 1
    try:
        runpy.run_module(sys.argv[0], run_name="__main__")
        status = 0
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)
