"""The arena service: its API, pages, store and commands. Its Python modules are not public."""

__all__: list[str] = []
