"""The `arena` command."""

import sys


def main() -> None:
    """Run the command. It is imported here, so that `arena-worker` can share `startup` without it."""
    exit_on_windows()
    from arena.cli import commands

    commands.main()


def exit_on_windows() -> None:
    """Say what the arena runs on. Call it before importing the rest, which needs Unix's modules."""
    if sys.platform == "win32":
        sys.exit(
            "The arena runs on Linux and macOS. On Windows, run it in WSL or with Docker Compose.\n"
            "To write and test a bot, or enter it in someone else's arena, you need only `panda`, "
            "which runs here."
        )
