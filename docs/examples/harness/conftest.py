"""A pytest fixture that gives each test a Redis server of its own.

foster closes the server with all that it started, even if pytest is killed.
"""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def foster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[list[str]]:
    """Runs one foster for all tests, and yields the start of a request to it."""
    fifo = str(tmp_path_factory.mktemp("foster") / "fifo")
    # With -p, the kernel sends foster TERM when pytest dies. In a session of its
    # own, foster is spared a Ctrl-C or a KILL that is meant for pytest's group.
    command = ["foster", "-p", "TERM", "--control", fifo, "--pause"]
    with subprocess.Popen(command, start_new_session=True) as process:
        yield ["foster", "ctl", "--control", fifo, "--retry", "10s"]
        process.terminate()


@pytest.fixture
def redis(foster: list[str], tmp_path: Path) -> Iterator[Path]:
    """Yields the server's socket, once that takes connections."""
    socket = tmp_path / "redis.sock"
    spawn = ["spawn", "redis", "--workdir", str(tmp_path), "--ready-path", str(socket)]
    server = ["redis-server", "--port", "0", "--unixsocket", socket.name]
    subprocess.run([*foster, *spawn, "--", *server], check=True)
    yield socket
    # This fails if the server needed KILL.
    subprocess.run([*foster, "close", "redis", "--wait"], check=True)
