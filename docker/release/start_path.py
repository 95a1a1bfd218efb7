#!/usr/bin/env python3
"""Keeps start_path.txt true.

That file lists the functions that run when foster starts a command, forwards a
signal, reaps an orphan and stops. The linker puts them side by side, so that the
kernel maps fewer pages.

    start_path.py write FOSTER    writes the list, in the order of the first calls
    start_path.py check FOSTER    fails if the list has grown old enough to cost memory

FOSTER is a release binary, with the linker's FOSTER.map beside it.
"""

import bisect
import platform
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

LIST = Path(__file__).with_name("start_path.txt")
PAGE = 4096
# Which functions run depends a little on timing, so a fresh list can miss a few.
MOST_STRAY_PAGES = 6

# These run only on a real kernel: qemu has no subreapers, and no vDSO for musl to search.
UNTRACED = re.compile("^strcmp$|AdoptOrphans|BecomeSubreaper")

# As in a container. Longer names and values take other paths than short ones.
ENVIRONMENT = ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOSTNAME=web"]
STORY = """(sleep 0.1 &); sleep 0.3; trap "" USR1; kill -USR1 1; sleep 0.2
trap "exit 0" TERM; sleep 60 & kill -TERM 1; wait"""
RUNS = [
    ["--", "sleep", "0.3"],
    ["--", "/bin/true", "an argument too long for a small string"],
    ["--", "sh", "-c", "sleep 0.1; kill -TERM 1; exec sleep 60"],
    ["-g", "--", "sh", "-c", "sleep 0.1; kill -TERM 1; exec sleep 60"],
    ["--", "sh", "-c", STORY],
    ["-c", "--", "sh", "-c", STORY],
    ["-c", "--", "sh", "-c", "sleep 0.1; kill -TERM 1; exec sleep 60"],
]


class Function(NamedTuple):
    address: int
    size: int
    name: str


def read_map(foster: str) -> list[Function]:
    """Returns the binary's functions, sorted by address."""
    text = Path(foster + ".map").read_text()
    code = re.split(r"(?m)^(?: *\w+){4} (?=\.)", text)
    text = next(section for section in code if section.startswith(".text\n"))
    symbols = re.findall(r"(?m)^ *(\w+) +\w+ +(\w+) +1 {17}(\S+)$", text)
    return sorted(Function(int(at, 16), int(size, 16), name) for at, size, name in symbols)


def trace(foster: str, arguments: list[str]) -> list[int]:
    """Returns the address of each instruction, as qemu first translates it."""
    # qemu cannot make a subreaper, so foster runs as PID 1.
    as_init = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "setsid"]
    qemu = [f"qemu-{platform.machine()}", "-d", "in_asm"]
    command = [*as_init, "env", "-i", *ENVIRONMENT, *qemu, foster, *arguments]
    log = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True).stderr
    # Each line counts by itself, since those of a fork come in between.
    addresses = [int(at, 16) for at in re.findall(r"(?m)^0x([0-9a-f]+):", log)]
    if not addresses:
        sys.exit(f"start_path.py: qemu traced nothing: {log[:500]}")
    return addresses


def functions_run(foster: str, runs: list[list[str]]) -> list[Function]:
    functions = read_map(foster)
    starts = [function.address for function in functions]
    entry = next(function.address for function in functions if function.name == "_start")
    run = [function for function in functions if UNTRACED.search(function.name)]
    for arguments in runs:
        addresses = trace(foster, arguments)
        base = addresses[0] - entry
        for address in (address - base for address in addresses):
            function = functions[bisect.bisect_right(starts, address) - 1]
            # A function in assembly has no size.
            if 0 <= address - function.address < max(function.size, 1):
                run.append(function)
    return list(dict.fromkeys(run))


def write(foster: str) -> None:
    run = functions_run(foster, RUNS)
    heading = "# Made by `./dev start-path`. A name that is out of date only costs memory."
    LIST.write_text("\n".join([heading, *(function.name for function in run)]) + "\n")
    print(f"{LIST} names {len(run)} functions")


def check(foster: str) -> None:
    if any(function.name == "malloc" for function in functions_run(foster, RUNS[:1])):
        sys.exit("A plain start calls malloc: a block has outgrown small_heap.h.")
    run = functions_run(foster, RUNS)
    listed = set(LIST.read_text().split("\n"))
    strays = [function for function in run if function.name not in listed]
    pages = {function.address // PAGE for function in strays}
    pages -= {function.address // PAGE for function in run if function.name in listed}
    print(f"{LIST.name} lacks {len(strays)} of the {len(run)} functions that run,",
          f"which lie on {len(pages)} more pages")
    if len(pages) > MOST_STRAY_PAGES:
        sys.exit("That costs every foster memory. Run `./dev start-path` and commit the list.")


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("write", "check"):
        sys.exit(__doc__)
    (write if sys.argv[1] == "write" else check)(sys.argv[2])
