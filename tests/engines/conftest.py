import pytest

from tests.support import servers

LIGHT = ["sqlite", "duckdb"]
HEAVY = ["postgres", "mysql", "mariadb", "clickhouse", "spark", "trino"]


def marked(names):
    light = (*LIGHT, "python")
    return [pytest.param(n, marks=() if n in light else pytest.mark.engines) for n in names]


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres() as url:
        yield url


@pytest.fixture(scope="session")
def mysql():
    with servers.mysql() as url:
        yield url


@pytest.fixture(scope="session")
def mariadb():
    with servers.mariadb() as url:
        yield url


@pytest.fixture(scope="session")
def trino():
    with servers.trino() as url:
        yield url


@pytest.fixture(scope="session")
def spark():
    session = servers.spark()
    yield session
    session.stop()


@pytest.fixture(params=marked([*LIGHT, *HEAVY, "python", "javascript", "c", "java"]))
def engine(request):
    """What `verify` takes: a name, or the URL of a server that the tests have started."""
    if request.param in ("postgres", "mysql", "mariadb", "spark", "trino"):
        started = request.getfixturevalue(request.param)
        return "spark" if request.param == "spark" else started
    return request.param
