"""Where things are, seen from inside a lab. All of it lies in a private /run."""

import os
import shutil
from pathlib import Path

from .errors import LabError

# The one folder that the controller and all VMs share.
LAB = Path("/run/lab")
BIN = LAB / "bin"
BUILD = LAB / "build"
CONTROL_SOCKET = LAB / "control.socket"
ETC = LAB / "etc"
GCLOUD = LAB / "gcloud"
HARDWARE = LAB / "hardware"
LOGS = LAB / "logs"
MACHINE = LAB / "machine"  # The host's real /etc, /tmp and /var/tmp.
MUNGE_KEY = LAB / "munge/private/key"
MUNGE_SOCKET = LAB / "munge/socket"
SOURCE_COPY = LAB / "source"
STAND_INS = SOURCE_COPY / "stand-ins"

# Each machine's own view of ETC: compute nodes do not see slices.conf.
CONF = Path("/run/slurm-conf")
SLURM_CONF = CONF / "slurm.conf"
SLICES_CONF = CONF / "slices.conf"
HARDWARE_CONF = CONF / "slices-hardware.conf"
GENERATED_CONF = CONF / "slurm-slices.conf"
SLURM_KEY = CONF / "slurm.key"

SLURMD_SPOOL = Path("/run/slurmd")
SLURMCTLD_RUN = Path("/run/slurmctld")
SLURMCTLD_PID = Path("/run/slurmctld-pid/pid")
SLICED_SOCKETS = Path("/run/slurm-slices")

# A node has its own. Those of the controller and of login VMs are the machine's.
TEMPORARY = [Path("/tmp"), Path("/var/tmp")]

# Links to the product, which lies in BUILD or where it is installed.
SSLICE = BIN / "sslice"
SLICED = LAB / "sliced"
PROGRAMS = LAB / "libexec"

# This package's parent, which holds the `lab` command.
SOURCE = Path(__file__).resolve().parents[1]


def program(name: str) -> str:
    """Looks on PATH and in sbin, which ordinary users' PATH lacks."""
    folders = [*os.get_exec_path(), "/usr/local/sbin", "/usr/sbin", "/sbin"]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        raise LabError(f"{name} is not installed; contrib/setup installs what the lab needs")
    return found
