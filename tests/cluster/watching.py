"""What the tests of status, logs, metrics and usage share."""

import json
import os
import re
import signal
from pathlib import Path

from driver import wait_until


def status_text(lab, **options):
    """The text of `sslice status`, as one line."""
    text = lab.run("sslice", "status", **options).stdout
    assert max(map(len, text.splitlines())) <= 80
    return " ".join(text.split())


def await_status(lab, words, **options):
    wait_until(lambda: words in status_text(lab, **options), f"sslice status to say '{words}'")


def usage(lab, *options):
    return json.loads(lab.run("sslice", "usage", "--json", *options).stdout)


def signal_sliced(lab, number):
    (pid,) = [p for p in _descendants(lab._process.pid) if _read(p / "comm") == "sliced\n"]
    os.kill(int(pid.name), number)


def reload_sliced(lab):
    """Sends SIGHUP to this lab's sliced, and returns once that has noticed."""
    before = lab.log("sliced").count("on SIGHUP")
    signal_sliced(lab, signal.SIGHUP)
    wait_until(lambda: lab.log("sliced").count("on SIGHUP") > before, "sliced to reload")


def _descendants(ancestor):
    parents = {}
    for process in Path("/proc").glob("[0-9]*"):
        if parent := re.search(r"^PPid:\s*(\d+)", _read(process / "status"), re.M):
            parents.setdefault(parent[1], []).append(process)
    found = list(parents[str(ancestor)])
    for process in found:
        found += parents.get(process.name, [])
    return found


def _read(file):
    """Empty for a process that has just ended."""
    try:
        return file.read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""
