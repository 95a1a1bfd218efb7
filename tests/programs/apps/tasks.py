"""Celery tasks: one stays in flight until the file `release` exists."""

import os
import signal
import time
from pathlib import Path

from celery import Celery

app = Celery(broker=f"redis+socket://{Path.cwd()}/redis.sock")


@app.task
def work() -> None:
    Path("task-started").touch()
    while not Path("release").exists():
        time.sleep(0.05)
    Path("task-finished").touch()


@app.task
def recycle() -> None:
    """Makes the worker exit with 0, as one does that has grown too large."""
    # The message may be delivered again to the next worker.
    if Path("recycled").exists():
        return
    Path("recycled").touch()
    os.kill(os.getppid(), signal.SIGTERM)
