"""The mounts that are private to a machine: /run, /dev, new files in /etc and /tmp, and its
hardware."""

import contextlib
import enum
import functools
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import linux, paths

_DEVICES = ["full", "null", "random", "tty", "urandom", "zero"]
_DEVICE_LINKS = {
    "fd": "/proc/self/fd",
    "ptmx": "pts/ptmx",
    "stdin": "fd/0",
    "stdout": "fd/1",
    "stderr": "fd/2",
}
_STAGING = Path("/run/draft")
_ETC = Path("/etc")
# What belongs to a real cluster on the same machine.
_HIDDEN_IN_ETC = {"munge", "nss_slurm.conf", "slurm"}
# What the lab writes anew for each machine.
_OWN_IN_ETC = {"hosts", "nsswitch.conf", "resolv.conf"}


class Role(enum.Enum):
    NODE = enum.auto()
    LOGIN = enum.auto()
    BACKUP = enum.auto()


@dataclass(frozen=True)
class Image:
    role: Role
    hardware: Sequence[tuple[Path, Path]]  # Bind mounts, as (source, target).
    shared: Sequence[Path]  # The controller's folders in /run that it sees too.
    has_conf: bool = True
    has_units: bool = True
    machine_type: str = ""
    has_guard: bool = False


def mount_controller(logs: Path | None) -> None:
    _mount_empty(Path("/run"))
    for folder in (paths.BIN, paths.ETC, paths.GCLOUD, paths.LOGS, paths.MUNGE_SOCKET.parent):
        folder.mkdir(parents=True)
    linux.bind(paths.ETC, paths.CONF)
    if logs:
        logs.mkdir(parents=True, exist_ok=True)
        logs.chmod(logs.stat().st_mode | 0o011)  # SlurmUser opens a file in there.
        linux.bind(logs, paths.LOGS)
    for folder in filter(Path.is_dir, [_ETC, *paths.TEMPORARY]):
        linux.bind(folder, _host_path(folder))
    with _replacing(_ETC) as etc:
        _fill_etc(etc)


def keep_current_folder_shared() -> None:
    """A node has its own /tmp, so a lab that starts in /tmp itself works there by another name."""
    if Path.cwd() in paths.TEMPORARY:
        os.chdir(_host_path(Path.cwd()))
        os.environ["PWD"] = os.getcwd()


def mount_guest(image: Image, named_paths: Sequence[Path]) -> None:
    """To be called in a new mount namespace, copied from the controller's."""
    with _replacing(Path("/dev")) as dev:
        _fill_dev(dev)
    with _replacing(Path("/run")) as run:
        for folder in (paths.LAB, *image.shared):
            linux.bind(folder, run / folder.name)
        (run / "munge").mkdir()
    with _replacing(_ETC) as etc:
        _fill_etc(etc)
        _copy_key(etc, image.has_conf)
    if image.role is Role.NODE:
        for folder in filter(Path.is_dir, paths.TEMPORARY):
            _mount_temporary(folder, named_paths)
        paths.SLURMD_SPOOL.mkdir()
        if image.has_conf:
            _link_conf_without_slices()
    elif image.has_conf:
        linux.bind(paths.ETC, paths.CONF)
    for source, target in image.hardware:
        if target.is_relative_to("/sys") and not target.exists():
            _make_writable(next(folder for folder in target.parents if folder.exists()))
        linux.bind(source, target)


def _mount_empty(folder: Path, mode: str = "755") -> None:
    folder.mkdir(exist_ok=True)
    linux.mount("tmpfs", folder, f"mode={mode}")


@contextlib.contextmanager
def _replacing(folder: Path) -> Iterator[Path]:
    """Yields an empty folder. Once the caller has filled it, it is mounted over `folder`."""
    _mount_empty(_STAGING)
    yield _STAGING
    linux.move_mount(_STAGING, folder)


def _fill_dev(dev: Path) -> None:
    for name in _DEVICES:
        linux.bind(Path("/dev", name), dev / name)
    for name, target in _DEVICE_LINKS.items():
        (dev / name).symlink_to(target)
    _mount_empty(dev / "shm", mode="1777")
    (dev / "pts").mkdir()
    linux.mount("devpts", dev / "pts", "newinstance,ptmxmode=666,mode=620")
    # The user's terminal is not in that new /dev/pts, and programs like to know it by a name.
    with contextlib.suppress(OSError):
        linux.bind(Path(os.ttyname(0)), dev / "console")


def _fill_etc(etc: Path) -> None:
    """Links cost far less than mounts."""
    for name, target in _links_of_etc().items():
        os.symlink(target, f"{etc}/{name}")
    databases = re.sub(r"(?m)^hosts:.*$", "", (_host_path(_ETC) / "nsswitch.conf").read_text())
    (etc / "nsswitch.conf").write_text(f"{databases}\nhosts: files dns\n")


def _copy_key(etc: Path, has_conf: bool) -> None:
    slurm_key = paths.ETC / paths.SLURM_KEY.name
    if paths.MUNGE_KEY.exists():
        (etc / "munge").mkdir(mode=0o700)
        shutil.copy(paths.MUNGE_KEY, etc / "munge/munge.key")
    elif not has_conf:  # Otherwise it lies beside slurm.conf.
        (etc / "slurm").mkdir()
        os.chown(shutil.copy(slurm_key, etc / "slurm"), slurm_key.stat().st_uid, -1)


@functools.cache
def _links_of_etc() -> dict[str, str]:
    return {
        entry.name: os.readlink(entry) if entry.is_symlink() else entry.path
        for entry in os.scandir(_host_path(_ETC))
        if entry.name not in _HIDDEN_IN_ETC | _OWN_IN_ETC
    }


def _mount_temporary(folder: Path, named_paths: Sequence[Path]) -> None:
    """Named paths are mounts, so that they keep their real names. The rest is for TmpLinks."""
    named = {path.relative_to(folder).parts[0] for path in named_paths if folder in path.parents}
    _mount_empty(folder, mode="1777")
    for name in named:
        if (original := _host_path(folder) / name).exists():
            linux.bind(original, folder / name)


def _host_path(folder: Path) -> Path:
    return paths.MACHINE / folder.relative_to("/")


def _link_conf_without_slices() -> None:
    paths.CONF.mkdir()
    for file in paths.ETC.iterdir():
        if file.name not in (paths.SLICES_CONF.name, paths.HARDWARE_CONF.name):
            (paths.CONF / file.name).symlink_to(file)


def _make_writable(folder: Path) -> None:
    """No file can be created in sysfs, so this mounts a tmpfs with the same entries over the
    folder."""
    with _replacing(folder) as copy:
        for entry in folder.iterdir():
            if entry.is_symlink():
                (copy / entry.name).symlink_to(entry.readlink())
            else:
                linux.bind(entry, copy / entry.name)
