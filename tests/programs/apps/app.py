"""A WSGI app whose requests stay in flight until the file `release` exists."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path


def hold() -> None:
    Path("started").touch()
    while not Path("release").exists():
        time.sleep(0.05)


def answer(path: str) -> bytes:
    if path == "/":
        return b"first-edition"
    if path == "/subprocess":
        subprocess.run(["sh", "hold.sh"], check=True)
    else:
        hold()
    if path == "/cache":
        subprocess.run("redis-cli -s redis.sock set work precious".split(), check=True)
    return b"finished"


def application(request: dict[str, str], respond: Callable[..., object]) -> list[bytes]:
    body = answer(request["PATH_INFO"])
    respond("200 OK", [("Content-Length", str(len(body)))])
    return [body]
