"""What every Python test may ask for: the build, its sslice, and the reference data."""

import os
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def build():
    """The build folder: $SLICES_BUILD, or else build/."""
    return Path(os.environ.get("SLICES_BUILD") or REPOSITORY / "build").resolve()


@pytest.fixture(scope="session")
def sslice(build):
    """A function that runs sslice and returns the finished process, whatever its exit status."""
    program = build / "contrib/sslice/sslice"

    def run(*args, **options):
        command = [program, *map(str, args)]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data, which is kept outside the repository."""
    folder = Path(os.environ.get("SLICES_SHARED") or REPOSITORY.parent / "shared")
    if not folder.is_dir():
        pytest.skip("no reference data: set SLICES_SHARED, or put `shared` beside the repository")
    return folder.resolve()
