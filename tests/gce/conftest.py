import os
import subprocess
import sys
from pathlib import Path

import pytest
from gce_rig import LAB, Cloud, Driver


@pytest.fixture(scope="session")
def program(build):
    return build / "tests/gce/driver"


@pytest.fixture
def cloud():
    """An empty cloud. With the reference data at hand, it holds every call to Google's schemas."""
    schemas = Path(os.environ.get("SLICES_SHARED") or LAB.parents[2] / "shared") / "discovery"
    options = ["--discovery", schemas.resolve()] if schemas.is_dir() else []
    command = [sys.executable, "-m", "emulator", "--port", "0", *options]
    with subprocess.Popen(command, cwd=LAB, stdout=subprocess.PIPE) as process:
        try:
            emulator = Cloud(int(process.stdout.readline()))
            yield emulator
            assert emulator.violations() == []
        finally:
            process.kill()


@pytest.fixture
def start(program, cloud):
    """A function that starts a driver."""
    drivers = []

    def start_driver(**site):
        drivers.append(Driver(program, cloud, **site))
        return drivers[-1]

    yield start_driver
    running = [driver.process for driver in drivers if driver.process.returncode is None]
    try:
        for process in running:
            process.communicate(timeout=60)
            assert process.returncode == 0
    finally:
        for process in running:
            process.kill()


@pytest.fixture
def driver(start):
    started = start()
    started.listed()
    return started
