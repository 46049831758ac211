"""The entry point of `arena-worker`."""

from arena.cli import exit_on_windows


def main() -> None:
    exit_on_windows()
    from workers import command

    command.main()
