"""Runs a tool by name and turns its failure into a message."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .._errors import ToolError
from . import yowasp
from .catalog import find
from .process import execute


class Result(NamedTuple):
    status: int
    output: str  # standard output and standard error, interleaved


class ToolTimeout(ToolError):
    """A tool was stopped because its time ran out."""


def prepare(tool: str) -> None:
    """Raises if the tool is missing, and gets any first-run wait over with."""
    command, package = find(tool)
    if package and package.wasm:
        yowasp.warm(tool, package, command)


def run(
    tool: str,
    args: Sequence[str | os.PathLike[str]],
    *,
    cwd: str | os.PathLike[str],
    timeout: float | None = None,
    env: Mapping[str, str] | None = None,
    check: bool = True,
    install: str | None = None,
    only_data: str | None = None,
) -> Result:
    """Runs `tool` to its end, with no shell and no input. `env` adds to the environment.

    Raises `ToolError` if the tool is missing (with `install` as the advice) or, with `check`, if
    it fails, and `ToolTimeout` after `timeout` seconds. Inside scripts, name files relative to
    `cwd`: YoWASP cannot see /tmp. The output of Yosys is its whole log, even with `-q`, because
    YoWASP's console falls silent at the first call of ABC.

    `only_data` names the one file of a YoWASP tool's `share` folder that this run needs, so that
    it starts sooner. All other files must then be inside `cwd`.
    """
    command, package = find(tool, install=install)
    words = [os.fspath(arg) for arg in args]
    prepare(tool)
    variables = {**os.environ, **(env or {})}
    with tempfile.TemporaryDirectory(prefix="fsmgen-", ignore_cleanup_errors=True) as scratch:
        log = Path(scratch).resolve() / "log"
        if tool == "yosys":
            words = ["-l", str(log), *words]
        if package and package.wasm:
            words = [yowasp.visible(word, Path(cwd)) for word in words]
            variables["TMPDIR"] = scratch  # a killed sandbox leaves its folder behind
            if only_data and (lean := yowasp.confined(package, only_data)):
                command = lean[0]
                variables |= lean[1]
        status, output = execute([*command, *words], cwd=cwd, env=variables, timeout=timeout)
        if log.exists() and (logged := log.read_text("utf-8", "replace")):
            crash = output[output.find("Traceback (most") :] if "Traceback (most" in output else ""
            output = logged + crash
    if status is None:
        raise ToolTimeout(f"{tool} did not finish in {timeout:g} s")
    if check and status:
        raise ToolError(failure(tool, Result(status, output)))
    return Result(status, output)


def failure(tool: str, result: Result) -> str:
    """The message for a failed run: the lines that report errors, else the last ones."""
    lines = [line.rstrip() for line in result.output.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"\bERROR\b|%Error|\berror\b[: ]", line)]
    how = f"exit status {result.status}" if result.status > 0 else f"signal {-result.status}"
    return "\n  ".join([f"{tool} failed ({how})", *(errors[:10] or lines[-10:])])
