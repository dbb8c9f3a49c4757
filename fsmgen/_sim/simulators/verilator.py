"""Verilator, through cocotb. It has no X: what is not initialised starts at random."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import platform
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cocotb_tools import config

from ..._errors import InputError, ToolError
from ..._files import cache_folder, replace_file
from ..._tools import find, run, version
from . import Play
from .cocotb_run import player
from .harness import DESIGN, HARNESS, Verilog

_OLDEST = (5, 36)  # cocotb's demand
_LENIENT = ["-Wno-fatal", "-Wno-lint", "-Wno-style", "--no-timing", "--timescale", "1ns/1ps"]


def require() -> None:
    found = re.search(r"(\d+)\.(\d+)", version("verilator"))
    if found and (int(found[1]), int(found[2])) < _OLDEST:
        raise ToolError(
            f"cocotb needs Verilator 5.036 or later, not {found[0]}; install one "
            "(conda install -c conda-forge verilator) or use --simulator icarus"
        )


def build(verilog: Verilog, folder: Path, waves: Path | None) -> Play:
    verilog.write(folder)
    if verilog.file:
        listing = ["--json-only", "--json-only-output", "tree.json", "--top-module", verilog.module]
        _verilate(verilog, folder, [*listing, DESIGN])
        verilog.check_ports(_ports(json.loads((folder / "tree.json").read_text("utf-8"))))
    # Make cannot bear a space in a path, so it is given only what is in the folder.
    shutil.copy(config.share_dir / "lib" / "verilator" / "verilator.cpp", folder)
    (folder / "libs").symlink_to(config.libs_dir)
    (folder / "public.vlt").write_text(
        f'`verilator_config\npublic_flat_rw -module "{verilog.top}" -var "*"\n'
    )
    words = 64 * (sum(port.width for port in verilog.circuit.all_ports) // 2048 + 2)
    args = ["--cc", "--exe", "--vpi", "--prefix", "Vtop", "--top-module", verilog.top, "-o", "sim"]
    args += ["--x-assign", "unique", "-CFLAGS", f"-DVL_VALUE_STRING_MAX_WORDS={words}"]
    args += ["-LDFLAGS", f"-Wl,-rpath,{folder / 'libs'} -Llibs -lcocotbvpi_verilator"]
    args += ["--trace"] * bool(waves) + ["public.vlt", "verilator.cpp", HARNESS, DESIGN]
    _verilate(verilog, folder, args)
    _make(folder, words, bool(waves))
    options = ["+verilator+rand+reset+2", "+verilator+seed+1"]
    options += ["--trace", "--trace-file", str(waves)] * bool(waves)
    cwd = Path.cwd() if verilog.file else folder  # for the user's $readmemh
    return player(str(folder / "sim"), options, folder=folder, cwd=cwd, top=verilog.top)


def _make(folder: Path, *settings: object) -> None:
    """Most of the time goes into Verilator's own library, so that is kept for the next build."""
    program = Path(find("verilator").command[0]).resolve()
    flags = [os.environ.get(name) for name in ("CXX", "CXXFLAGS", "CPPFLAGS")]
    key = repr([str(program), version("verilator"), platform.machine(), flags, settings])
    kept = cache_folder("verilator") / hashlib.sha256(key.encode()).hexdigest()[:16]
    for file in (reused := list(kept.glob("verilated*.o"))):
        shutil.copy(file, folder)
    quick = ["OPT_FAST=-O0", "OPT_GLOBAL=-O0"]  # compiling takes longer than the simulation
    # conda's Verilator names a compiler that lies beside it, perhaps not on PATH.
    path = {"PATH": os.pathsep.join([os.environ.get("PATH", ""), str(program.parent)])}
    try:
        run("make", ["-f", "Vtop.mk", f"-j{os.cpu_count() or 1}", *quick], cwd=folder, env=path)
    except ToolError:
        if not reused:
            raise
        shutil.rmtree(kept, ignore_errors=True)  # damaged, or from another compiler
        run("make", ["-B", "-f", "Vtop.mk", *quick], cwd=folder, env=path)
    with contextlib.suppress(InputError):
        for file in folder.glob("verilated*.o"):
            if not (kept / file.name).exists():
                replace_file(kept / file.name, file.read_bytes())


def _verilate(verilog: Verilog, folder: Path, args: list[str]) -> None:
    """As SystemVerilog, else as Verilog-2005, in which `bit` and `do` are ordinary names."""
    paths = ["-y", str(verilog.home)] if verilog.home else []
    logs = []
    for language in ([], ["--default-language", "1364-2005"]):
        words = [*_LENIENT, *language, "-Mdir", ".", *paths, *args]
        result = run("verilator", words, cwd=folder, check=False)
        if not result.status:
            return
        logs.append(result.output)
    if any(re.search("top-module '.*' was not found", log) for log in logs):
        raise verilog.no_module()
    raise verilog.refusal("Verilator", re.findall("^%Error.*", logs[0], re.MULTILINE))


def _nodes(tree: dict[str, Any]) -> Iterator[dict[str, Any]]:
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        pending += [
            n for v in node.values() if isinstance(v, list) for n in v if isinstance(n, dict)
        ]


def _ports(tree: dict[str, Any]) -> dict[str, tuple[str, int]]:
    by_address = {node.get("addr"): node for node in _nodes(tree)}

    def width(kind: dict[str, Any]) -> int:
        inner = by_address.get(kind.get("refDTypep", ""))
        if members := kind.get("membersp"):
            return sum(map(width, members))
        ends = re.findall(r"-?\d+", kind.get("range") or kind.get("declRange") or "0:0")
        return (abs(int(ends[0]) - int(ends[1])) + 1) * (width(inner) if inner else 1)

    return {
        node.get("verilogName", node["name"]).removeprefix("\\").strip(): (
            node["direction"].lower().removesuffix("put"),
            width(by_address[node["dtypep"]]),
        )
        for node in tree["modulesp"][0]["stmtsp"]
        if node["type"] == "VAR" and node.get("direction", "NONE") != "NONE"
    }
