import asyncio
import inspect

import pytest

from tests.running import Station, draw_field


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not inspect.iscoroutinefunction(test := pyfuncitem.obj):
        return None
    asyncio.run(test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}))
    return True


@pytest.fixture(scope="session")
def bench(tmp_path_factory):
    """A running daemon with both libraries trained, and no camera."""
    with Station(tmp_path_factory.mktemp("bench")) as made:
        yield made.train_on_drawings().train_on_drawings("smear").start()


@pytest.fixture(scope="session")
def start_case(bench, tmp_path_factory):
    """Makes a new current case with one drawn field, and gives it assessed."""
    folder = tmp_path_factory.mktemp("fields")
    fields = {
        workflow: draw_field(folder / f"{workflow}.png", label, workflow=workflow, size=(768, 576))
        for workflow, label in (("tissue", "high grade"), ("smear", "MCL"))
    }

    def start(name, workflow="tissue", **arguments):
        bench.send("new_case", name, workflow=workflow, **arguments)
        bench.capture(*fields[workflow])
        return bench.record()

    return start
