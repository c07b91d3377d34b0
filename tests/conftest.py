import os
import shutil
from pathlib import Path

import pytest

import station as _  # noqa: F401  (limits thread pools before NumPy loads)

DATA = Path(__file__).parents[2] / "shared" / "data"


def missing(reason):
    """What a test needs and lacks skips it, except in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def apart_from_the_users_own_station(tmp_path_factory):
    """A home with no speech model borrows the one in the usual home, which `make demo` fills."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def data():
    """The public data sets, which are kept beside the checkout."""
    if not DATA.is_dir():
        missing("the public data sets are not in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def program():
    """Finds a system program."""

    def find(name):
        if not (path := shutil.which(name)):
            missing(f"{name} is not installed")
        return path

    return find


@pytest.fixture
def station(tmp_path):
    """An empty home with no daemon yet."""
    from tests.running import Station

    with Station(tmp_path / "home") as made:
        yield made


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """A running daemon with a trained tissue library, no camera and no voice, shared by a module."""
    from tests.running import Station

    with Station(tmp_path_factory.mktemp("home")) as made:
        yield made.train_on_drawings().start()


@pytest.fixture
def desk(station):
    """A store with one open case, and commands that need no daemon."""
    from tests.desk import Desk

    made = Desk(station.store)
    made.do("new_case", "A-1", patient="P-1")
    return made
