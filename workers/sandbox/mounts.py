"""Chooses which of this machine's files a sandbox sees. They are read-only, and at their usual paths."""

import json
import os
import subprocess
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sdk.authoring.loading import OUR_PACKAGES

_RUNTIME_FOLDERS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SYSTEM_PREFIXES = (Path("/"), Path("/usr"), Path("/usr/local"))
_SYSTEM_SETTINGS = ("alternatives", "ld.so.*", "java*", "maven/m2.conf", "maven/logging")
"""Not Maven's settings.xml, which may hold passwords."""
_SYSTEM_PATH = (Path("/usr/local/bin"), Path("/usr/bin"), Path("/bin"))
_SECRET_FILES = (".env*", "*.env", "activate*", "conf/settings.xml")
"""People export keys in a virtual environment's `activate` too."""
_SIGNS_OF_A_CHECKOUT = (".git", "pyproject.toml", "docker-compose.yml")
_MOST_LINKS = 40

_DESCRIBE_PYTHON = (
    "import json, sys; print(json.dumps([sys.executable, sys.prefix, sys.base_prefix, *sys.path]))"
)


@dataclass(frozen=True)
class PythonInstall:
    """Where a Python and its packages are."""

    executable: Path
    prefixes: tuple[Path, ...]
    """The virtual environment's, and that of the Python that it was made from."""
    import_path: tuple[Path, ...]

    @classmethod
    def of(cls, python: str) -> Self:
        """Ask the interpreter itself. Raises OSError, SubprocessError or ValueError."""
        command = [python, "-E", "-c", _DESCRIBE_PYTHON]
        said = subprocess.run(command, capture_output=True, timeout=30, check=True, cwd="/").stdout
        executable, prefix, base_prefix, *import_path = map(Path, json.loads(said))
        return cls(executable, (prefix, base_prefix), tuple(import_path))

    @property
    def package_folders(self) -> list[Path]:
        """Leave out the rest of the import path, which may be the checkout of an editable install."""
        return [path for path in self.import_path if path.name in ("site-packages", "dist-packages")]


@dataclass(frozen=True)
class VisibleFiles:
    """The system's runtimes, a Python and the SDK, less whatever of the arena's own lies among them."""

    python: PythonInstall
    sdk_root: Path
    """The folder that holds `engine` and `sdk`."""
    private: tuple[Path, ...]
    """Files and folders that must stay unseen, wherever they are."""

    def program_path(self) -> list[Path]:
        """List the folders of the sandbox's PATH."""
        return [self.python.executable.parent, *(tree / "bin" for tree in self._add_ons()), *_SYSTEM_PATH]

    def house_bots(self) -> set[Path]:
        """Find every copy of `sdk.bots` that the sandbox would see."""
        roots = (self.sdk_root, *self.python.package_folders)
        return {(root / "sdk/bots").resolve() for root in roots if (root / "sdk/bots").is_dir()}

    def mount_options(self) -> list[str]:
        """Write bubblewrap's options. This looks at the disk each time, since a `.env` may be new."""
        wanted = [path for path in self._wanted() if path.exists()]
        shown = {path.resolve() for path in wanted}
        is_shown = {path.resolve(): False for path in self._unwanted(shown)} | dict.fromkeys(shown, True)

        def is_in_view(path: Path) -> bool:
            return next((is_shown[above] for above in path.parents if above in is_shown), False)

        options, covers = [], []
        for path in sorted(is_shown):  # A folder comes before what is in it.
            if is_shown[path] == is_in_view(path):
                continue
            if is_shown[path] or not path.is_dir():
                options += ["--ro-bind", str(path) if is_shown[path] else os.devnull, str(path)]
            else:
                options += ["--tmpfs", str(path)]
                covers += ["--remount-ro", str(path)]
        for link in sorted(_links_on_the_way_to([*wanted, self.python.executable])):
            if not is_in_view(link):
                options += ["--symlink", str(link.readlink()), str(link)]
        return options + covers

    def _wanted(self) -> Iterator[Path]:
        for prefix in {*_SYSTEM_PREFIXES, *self.python.prefixes}:
            yield from (prefix / name for name in (*_RUNTIME_FOLDERS, "pyvenv.cfg"))
        yield from _matching([Path("/etc")], _SYSTEM_SETTINGS)
        yield from self._add_ons()
        yield from self.python.package_folders
        yield from (self.sdk_root / name for name in OUR_PACKAGES)

    def _unwanted(self, shown: Collection[Path]) -> list[Path]:
        """List the private paths, the checkouts around them, and the files of secrets near either."""
        starts = [
            path.resolve() for path in (Path.cwd(), self.sdk_root, *self.python.prefixes, *self.private)
        ]
        nearby = {folder for start in starts for folder in (start, *start.parents)}
        reachable = [folder for folder in nearby if any(up in shown for up in (folder, *folder.parents))]
        small = [*self._add_ons(), self.python.executable.parent, *(self.sdk_root / n for n in OUR_PACKAGES)]
        secrets = _matching({*reachable, *small}, _SECRET_FILES)
        found = [*self.private, *filter(_is_checkout, reachable), *secrets]
        return [path for path in found if os.path.exists(path)]  # noqa: PTH110 - This one never raises.

    def _add_ons(self) -> list[Path]:
        """Find runtimes that have a folder of their own and are on our PATH, as /usr/local/go may be."""
        folders = [Path(os.path.realpath(folder)) for folder in os.get_exec_path()]
        trees = [folder.parent for folder in folders if folder.name == "bin"]
        return [
            tree
            for tree in dict.fromkeys(trees)
            if tree not in _SYSTEM_PREFIXES
            and {Path("/opt"), Path("/usr")} & set(tree.parents)
            and os.access(tree / "bin", os.X_OK)
            and not (_is_checkout(tree) or (tree / "pyvenv.cfg").exists())
            and not any(tree.is_relative_to(path.resolve()) for path in self.private)
        ]


def _is_checkout(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in _SIGNS_OF_A_CHECKOUT)


def _matching(folders: Iterable[Path], patterns: Collection[str]) -> list[Path]:
    return [path for folder in folders for pattern in patterns for path in folder.glob(pattern)]


def _links_on_the_way_to(paths: Iterable[Path]) -> set[Path]:
    """Find the symbolic links that are followed to reach these paths, such as /bin or a venv's `python`."""
    links: set[Path] = set()
    ahead = set(paths)
    for _ in range(_MOST_LINKS):
        steps = {step for path in ahead for step in (path, *path.parents)}
        met = {step.parent.resolve() / step.name for step in steps if step.is_symlink()} - links
        links |= met
        ahead = {link.parent / link.readlink() for link in met}
    return links
