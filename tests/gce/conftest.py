import pytest
from gce_rig import SHARED, Driver, emulator


@pytest.fixture(scope="session")
def program(build):
    return build / "tests/gce/driver"


@pytest.fixture
def cloud():
    """An empty cloud. With the reference data at hand, it holds every call to Google's schemas."""
    schemas = SHARED / "discovery"
    with emulator(schemas if schemas.is_dir() else None) as started:
        yield started
        assert started.violations() == []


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
