"""The `arena` command."""


def main() -> None:
    """Run the command. It is imported here, so that `arena-worker` can share `startup` without it."""
    from arena.cli import commands

    commands.main()
