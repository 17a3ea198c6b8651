"""Which packages of Slurm the DEBs depend on, given a dpkg database of the test's making."""

import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "packaging/debian/slurm-dependencies"
ROLES = ["libs", "login", "compute", "controller"]


def run_with(folder, package, version, status="install ok installed"):
    (folder / "debian").mkdir()
    fields = {"Package": package, "Status": status, "Version": version, "Architecture": "all"}
    (folder / "status").write_text("".join(f"{key}: {value}\n" for key, value in fields.items()))
    env = {"PATH": "/usr/bin:/bin", "DPKG_ADMINDIR": str(folder)}
    return subprocess.run(SCRIPT, cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    "names, version, bounds",
    [
        (
            ["slurm-wlm-basic-plugins", "slurm-client", "slurmd", "slurmctld"],
            "23.11.4-1.2ubuntu5",
            (">= 23.11.4", "<< 23.11.5~"),
        ),
        (
            ["slurm-smd", "slurm-smd-client", "slurm-smd-slurmd", "slurm-smd-slurmctld"],
            "25.05.9-1",
            (">= 25.05.9", "<< 25.05.10~"),
        ),
    ],
)
def test_each_role_depends_on_its_part_of_exactly_that_slurm(tmp_path, names, version, bounds):
    assert run_with(tmp_path, names[0], version).returncode == 0
    for role, name in zip(ROLES, names):
        written = (tmp_path / f"debian/slurm-slices-{role}.substvars").read_text()
        assert written == f"slurm:Depends={name} ({bounds[0]}), {name} ({bounds[1]})\n"


def test_a_slurm_that_was_removed_does_not_count(tmp_path):
    done = run_with(tmp_path, "slurm-smd", "25.05.9-1", status="deinstall ok config-files")
    assert done.returncode == 1 and "nor slurm-smd is installed" in done.stderr
