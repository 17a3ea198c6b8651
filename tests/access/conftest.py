import pytest
from admin import Admin
from servers import Google


@pytest.fixture
def google():
    with Google() as server:
        yield server


@pytest.fixture
def admin(sslice, tmp_path, google):
    return Admin(sslice, tmp_path, google.host)
