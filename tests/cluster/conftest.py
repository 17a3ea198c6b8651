"""Fixtures that start labs. driver.py says what a test can do with one.

def test_something(start_lab):
    lab = start_lab(SLICES_CONF_TEXT, boot_delay=2)

@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(SLICES_CONF_TEXT)

Under pytest-xdist each worker starts a module's lab for itself, so no test may rely on another.
"""

import contextlib
import os
from pathlib import Path

import pytest
from driver import Lab

LOG_LINES_SHOWN = 60

running_labs = []


def lab_starter(build):
    discovery = os.environ.get("SLICES_DISCOVERY")
    with contextlib.ExitStack() as stack:

        def start(config=None, **options):
            defaults = {"build": build, "discovery": Path(discovery) if discovery else None}
            lab = stack.enter_context(Lab(config, **{**defaults, **options}))
            running_labs.append(lab)
            stack.callback(running_labs.remove, lab)
            return lab

        yield start


@pytest.fixture
def start_lab(build):
    """A function that starts a lab for this test alone. It takes the arguments of Lab."""
    yield from lab_starter(build)


@pytest.fixture(scope="module")
def start_module_lab(build):
    """The same, for a lab that the tests of a module share."""
    yield from lab_starter(build)


@pytest.fixture
def compiler_finds_slurm(monkeypatch):
    """What a test compiles is then built for the Slurm that the lab runs."""
    if prefix := os.environ.get("SLICES_SLURM_PREFIX"):
        monkeypatch.setenv("CPATH", f"{prefix}/include")
        for variable in ("LIBRARY_PATH", "LD_RUN_PATH"):
            monkeypatch.setenv(variable, f"{prefix}/lib")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """Adds the daemons' logs to the report of a failure."""
    report = (yield).get_result()
    if not report.failed:
        return
    for lab in running_labs:
        for file in sorted(lab.logs.glob("*.log")):
            if lines := lab.log(file.stem).splitlines()[-LOG_LINES_SHOWN:]:
                report.sections.append((f"the end of {file.name}", "\n".join(lines)))
