"""The modules beside a bot's file."""

import sys
from pathlib import Path
from types import ModuleType

OUR_PACKAGES = ("engine", "sdk")


class Folder:
    """Inside `with`, imports find this folder first. Outside, its modules are put away.

    So two versions of a bot can meet in one process, each with its own `tactics.py`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._modules: dict[str, ModuleType] = {}
        self._others: frozenset[str] = frozenset()
        """What was imported before. Entering happens at every decision, so this is seldom made again."""

    def __enter__(self) -> None:
        if len(sys.modules) != len(self._others):
            self._others = frozenset(sys.modules)
        self._covered = {name: sys.modules[name] for name in self._modules if name in sys.modules}
        sys.path.insert(0, str(self.path))
        sys.modules.update(self._modules)
        self._count = len(sys.modules)

    def __exit__(self, *_: object) -> None:
        if len(sys.modules) != self._count:
            fresh = {name: sys.modules[name] for name in sys.modules.keys() - self._others}
            self._modules |= {name: module for name, module in fresh.items() if self._holds(name, module)}
        for name in self._modules:
            sys.modules.pop(name, None)
        sys.modules.update(self._covered)
        if str(self.path) in sys.path:
            sys.path.remove(str(self.path))

    def _holds(self, name: str, module: ModuleType) -> bool:
        """A library in a virtual environment below the folder doesn't count: its name is not there."""
        spec, top = getattr(module, "__spec__", None), name.partition(".")[0]
        if spec is None or top in OUR_PACKAGES:
            return False
        place = Path(spec.origin or next(iter(spec.submodule_search_locations or ()), ""))
        return place.parent == self.path or place.is_relative_to(self.path / top)
