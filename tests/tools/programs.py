"""Small programs that stand in for a tool that hangs or fails, and ways to watch them."""

import sys
import time

import psutil


def program(path, code):
    path.write_text(f"#!{sys.executable} -S\n{code}\n")
    path.chmod(0o755)
    return str(path)


def hanging(folder):
    """A program that starts a child and waits. Each of the two leaves its id in `folder`."""
    return program(
        folder / "hang",
        "import os, sys, time\n"
        "if '--version' in sys.argv: sys.exit(print('hang 1.0'))\n"
        "os.fork()\n"
        f"open(os.path.join({str(folder)!r}, f'{{os.getpid()}}.pid'), 'w')\n"
        "time.sleep(600)",
    )


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def started(folder):
    return [int(file.stem) for file in folder.glob("*.pid")]


def alive(folder):
    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [pid for pid in started(folder) if running(pid)]
