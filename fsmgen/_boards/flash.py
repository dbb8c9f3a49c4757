"""`flash`: builds if anything changed, then runs the programmer."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .. import _tools
from .._errors import ToolError
from .._tools.catalog import variable
from . import programmer, project, result
from .build import folder_for, run
from .project import Source
from .result import Build


@dataclass(frozen=True)
class Flash:
    build: Build
    rebuilt: bool
    command: tuple[str, ...]
    memory: str | None  # "ram", "flash", or None for a programmer that fsmgen does not know
    output: str | None  # the programmer's; None in a dry run

    def __str__(self) -> str:
        """The command, as it would be typed."""
        return (subprocess.list2cmdline if sys.platform == "win32" else shlex.join)(self.command)


def flash(
    design: Source = None,
    *,
    board: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    params: Mapping[str, Any] | None = None,
    write_flash: bool = False,
    dry_run: bool = False,
    **options: Any,
) -> Flash:
    """Does `build`, unless `output` holds this very build, then programs the board.

    It loads the board's RAM where that is possible, and its flash memory otherwise or with
    `write_flash`. A `dry_run` does all but start the programmer, which need not be installed.
    """
    folder = folder_for(board, output)
    with folder.emptied_on_failure():
        file = project.read(os.fspath(board))
        plan = project.prepare(file, design, params or {}, options)
    command = programmer.choose(file, plan.board, plan.top, write_flash)
    tool, *args = command.filled(folder.path / plan.bitstream)
    if not dry_run:  # said now, not after the build
        _tools.find(tool)
        if tool == "cp" and not os.path.exists(args[-1]):
            raise ToolError(f"{args[-1]} does not exist; is the board plugged in?")
    with folder.emptied_on_failure():
        rebuilt = not folder.holds(plan)
        made = run(plan, folder) if rebuilt else result.read(plan, folder.path)
    said = None if dry_run else _tools.run(tool, args, cwd=".").output
    return Flash(
        made, rebuilt, (os.environ.get(variable(tool)) or tool, *args), command.memory, said
    )
