"""The RQ workers that play the arena's games. Their Python modules are not public."""

__all__: list[str] = []
