"""Copies the build and the lab itself to where every user can run them.

The checkout may lie in a home that SlurmUser cannot enter. A copy also keeps a running lab safe
from a rebuild.
"""

import os
import shutil
from pathlib import Path

from . import paths
from .errors import LabError


def install_lab() -> None:
    copy = paths.LAB / "source"
    shutil.copytree(paths.SOURCE, copy)
    _open_to_all(copy)
    (paths.BIN / "lab").symlink_to(copy / "lab")


def install_product(build: Path) -> None:
    """Keeps the build's layout, in which programs find their libraries by relative paths."""
    for part in ("lib", "plugins", "contrib"):
        if (build / part).is_dir():
            shutil.copytree(build / part, paths.BUILD / part, symlinks=True, ignore=_byproducts)
    for needed in (paths.SSLICE, paths.POWER_PROGRAMS / "sliced"):
        if not needed.exists():
            missing = build / needed.relative_to(paths.BUILD)
            raise LabError(f"{missing} is not built; run contrib/setup, or name a --build folder")
    _open_to_all(paths.BUILD)
    (paths.BIN / "sslice").symlink_to(paths.SSLICE)


def _byproducts(folder: str, names: list[str]) -> list[str]:
    """All but folders, programs and libraries. Meson keeps object files in folders named *.p."""
    return [n for n in names if n.endswith(".p") or not os.access(Path(folder, n), os.X_OK)]


def _open_to_all(folder: Path) -> None:
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755)
