"""The daemons of the controller host: munged, slurmctld and sliced."""

import os
import pwd
import shutil
import subprocess
from pathlib import Path

from . import network, paths
from .daemon import Daemon, log_file
from .errors import LabError

SLURMCTLD_PORT = 6817


def slurm_user() -> str:
    """Debian's packages make the user slurm. Where Slurm was built by hand, daemon stands in."""
    return "slurm" if any(user.pw_name == "slurm" for user in pwd.getpwall()) else "daemon"


class Controller:
    def __init__(self, with_sliced: bool) -> None:
        user = slurm_user()
        for folder in (paths.SLURMCTLD_STATE, paths.SLICED_SOCKETS):
            folder.mkdir()
            shutil.chown(folder, user)
        self._munged = _munged()
        self.slurmctld = Daemon("slurmctld", [paths.program("slurmctld"), "-D"], user, own_log=True)
        sliced = [str(paths.POWER_PROGRAMS / "sliced")]
        self.sliced = Daemon("sliced", sliced, user) if with_sliced else None

    def start_all(self) -> None:
        self._munged.start(paths.MUNGE_SOCKET.exists)
        self.start("slurmctld")
        if self.sliced:
            self.start("sliced")

    def start(self, name: str) -> None:
        daemon = self._daemon(name)
        if daemon is self.slurmctld:
            daemon.start(_slurmctld_answers)
        else:
            # sliced serves nobody, so its sign of life is its first line.
            size = log_file(name).stat().st_size
            daemon.start(lambda: log_file(name).stat().st_size > size)

    def kill(self, name: str) -> None:
        self._daemon(name).kill()

    def _daemon(self, name: str) -> Daemon:
        for daemon in (self.slurmctld, self.sliced):
            if daemon and daemon.name == name:
                return daemon
        raise LabError(f"this lab has no {name}")


def _munged() -> Daemon:
    """One serves the whole lab, with a key of the lab's own."""
    private = Path("/run/munge")
    private.mkdir(mode=0o700)
    key = private / "key"
    key.touch(mode=0o600)
    key.write_bytes(os.urandom(128))
    return Daemon(
        "munged",
        [
            paths.program("munged"),
            "--foreground",
            "--force",  # In a user namespace, / seems to belong to a stranger.
            f"--socket={paths.MUNGE_SOCKET}",
            f"--key-file={key}",
            f"--pid-file={private / 'pid'}",
            f"--seed-file={private / 'seed'}",
        ],
    )


def _slurmctld_answers() -> bool:
    # A client that is refused sleeps for a second before it tries again, so look first.
    if not network.is_listening(SLURMCTLD_PORT):
        return False
    ping = subprocess.run([paths.program("scontrol"), "ping"], capture_output=True, text=True)
    return "is UP" in ping.stdout
