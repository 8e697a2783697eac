import gc
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, settings

from tree2rules.cli.main import main

pytest.register_assert_rewrite("tests.support")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.explicit, Phase.generate],  # shrinking a failure can take minutes
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=3000
)
settings.load_profile("seeded")


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs a command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Ran(status, *capfd.readouterr())

    return run


@pytest.fixture(scope="session", autouse=True)
def each_kernel_is_compiled_once():
    """A second signature costs compile time, and lets processes mix up the cache's files."""
    yield
    from numba.core.dispatcher import Dispatcher

    compiled = [item for item in gc.get_objects() if type(item) in Dispatcher.__subclasses__()]
    repeated = {
        kernel.py_func.__qualname__: kernel.signatures
        for kernel in compiled
        if kernel.stats.cache_path and "tree2rules" in kernel.__module__
        if len(kernel.signatures) > 1
    }
    assert not repeated
