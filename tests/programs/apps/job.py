"""Work that no signal but a fatal one interrupts."""

from pathlib import Path

from app import hold

hold()
Path("done").touch()
