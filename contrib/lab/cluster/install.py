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
    shutil.copytree(paths.SOURCE, paths.SOURCE_COPY)
    _open_to_all(paths.SOURCE_COPY)
    (paths.BIN / "lab").symlink_to(paths.SOURCE_COPY / "lab")
    for name in ("systemctl", "use-chips"):
        (paths.BIN / name).symlink_to(paths.STAND_INS / name)


def install_product(build: Path) -> None:
    """Keeps the build's layout, in which programs find their libraries by relative paths."""
    for part in ("lib", "plugins", "contrib"):
        if (build / part).is_dir():
            shutil.copytree(
                build / part, paths.BUILD / part, symlinks=True, ignore=_build_byproducts
            )
    sslice, sliced, boot = (
        "contrib/sslice/sslice",
        "contrib/sliced/sliced",
        "contrib/node/slices-boot",
    )
    for needed in (sslice, sliced, boot):
        if not (paths.BUILD / needed).exists():
            raise LabError(
                f"{build / needed} is not built; run contrib/setup, or name a --build folder"
            )
    _open_to_all(paths.BUILD)
    paths.SSLICE.symlink_to(paths.BUILD / sslice)
    paths.SLICED.symlink_to(paths.BUILD / sliced)
    # The job's agent finds libraries here before the machine's own.
    (paths.BUILD / "lib/libnvidia-ml.so.1").symlink_to("../contrib/lab/liblab-nvml.so")
    paths.PROGRAMS.mkdir()
    for folder in ("contrib/node", "contrib/sliced"):
        for program in paths.BUILD.glob(f"{folder}/slices-*"):
            (paths.PROGRAMS / program.name).symlink_to(program)


def link_installed_product(prefix: Path) -> None:
    links = {
        paths.SSLICE: prefix / "bin/sslice",
        paths.SLICED: prefix / "sbin/sliced",
        paths.PROGRAMS: prefix / "libexec/slurm-slices",
    }
    for needed in (*links.values(), links[paths.PROGRAMS] / "slices-boot"):
        if not needed.exists():
            raise LabError(f"{needed} is not installed; the lab needs the packages of every role")
    for link, target in links.items():
        link.symlink_to(target.resolve())


def _build_byproducts(folder: str, names: list[str]) -> list[str]:
    """All but folders, programs and libraries. Meson keeps object files in folders named *.p."""
    return [n for n in names if n.endswith(".p") or not os.access(Path(folder, n), os.X_OK)]


def _open_to_all(folder: Path) -> None:
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755)
