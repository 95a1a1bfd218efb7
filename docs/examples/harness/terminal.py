#!/usr/bin/env python3
"""Starts a shell on a terminal, types to it, reads its answers and closes it.

    foster --control /dev/shm/foster -- python3 terminal.py

It speaks the FIFO's protocol itself, and needs only the standard library.
"""

import json
import os
import select
import tempfile
import uuid
from typing import Any, TextIO

CONTROL: str = os.environ.get("FOSTER_CONNECT") or os.environ["FOSTER_CONTROL"]


def quote(word: str) -> str:
    """Spells a word so that foster reads it back unchanged.

    shlex.quote will not do: foster applies C escapes inside single quotes too.
    """
    spelled = (
        chr(byte) if 0x20 <= byte < 0x7F and byte not in b'"\\' else f"\\x{byte:02x}"
        for byte in os.fsencode(word)
    )
    return '"' + "".join(spelled) + '"'


def request(*words: str) -> dict[str, Any]:
    """Sends one request and returns its reply."""
    name = f"once.{uuid.uuid4().hex}"
    line = f"\x1e@{name} {' '.join(map(quote, words))}\n".encode()
    # With O_NONBLOCK, this fails at once if no foster is there.
    requests = os.open(CONTROL, os.O_WRONLY | os.O_NONBLOCK)
    os.set_blocking(requests, True)
    os.mkfifo(f"{CONTROL}.d/{name}")  # foster removes it.
    replies = os.open(f"{CONTROL}.d/{name}", os.O_RDONLY | os.O_NONBLOCK)
    with open(requests, "wb", buffering=0) as sink, open(replies, "rb") as source:
        sink.write(line)
        # The sink counts as readable if foster has gone.
        select.select([source, sink], [], [])
        os.set_blocking(replies, True)
        reply: dict[str, Any] = json.loads(source.readline())
    if not reply["ok"]:
        raise RuntimeError(reply["message"])
    return reply


def ask(keys: str, screen: TextIO, text: str) -> str:
    """Has the shell expand `text`. The mark tells the answer from the echo."""
    with open(keys, "w", encoding="utf-8") as keyboard:
        keyboard.write(f"printf '= %s\\n' \"{text}\"\n")
    return next(line[2:].rstrip() for line in screen if line.startswith("= "))


def main(directory: str) -> None:
    keys, output = f"{directory}/keys", f"{directory}/screen"
    os.mkfifo(keys)
    os.mkfifo(output)
    # The job cannot start until its output has a reader.
    with open(os.open(output, os.O_RDONLY | os.O_NONBLOCK), encoding="utf-8") as screen:
        request(
            *("spawn", "shell", "--pty", "--pty-size", "132x40"),
            *("--runtime-max", "1min", "--input", keys, "--output", output),
            *("--env", "TERM=dumb", "--env", "PS1=", "--env", 'WORD=it\'s "a\\sb"'),
            *("--", "bash", "--norc", "--noediting", "-i"),
        )
        os.set_blocking(screen.fileno(), True)
        print(ask(keys, screen, "$(stty size)"))
        # This one leaves a daemon behind, for close to end.
        print(ask(keys, screen, "$(setsid sleep 600 > /dev/null &)$WORD"))
        end = request("close", "shell", "--wait")
    if end["leaked"] or not end["empty"]:
        raise RuntimeError(f"processes are left: {end}")
    print("nothing is left")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
