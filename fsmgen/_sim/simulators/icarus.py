"""Icarus Verilog, through cocotb."""

from __future__ import annotations

import re
from pathlib import Path

from cocotb_tools import config

from ..._errors import ToolError
from ..._tools import find, run
from . import Play
from .cocotb_run import player
from .harness import DESIGN, HARNESS, Verilog

_BUILD_SECONDS = 600
_DUMP = """\
  reg [8*4096-1:0] waves;
  initial if ($value$plusargs("waves=%s", waves)) begin
    $dumpfile(waves);
    $dumpvars(0, dut);
  end
"""
_PORT = re.compile(r'^\s*\.port_info \d+ /(IN|OUT|INOUT)(?:PUT)? (\d+) "(.*)";$', re.MULTILINE)


def require() -> None:
    try:
        find("iverilog")
        find("vvp")
    except ToolError as error:
        raise ToolError(f"{error}; --simulator amaranth needs no system package") from None


def build(verilog: Verilog, folder: Path, waves: Path | None) -> Play:
    verilog.write(folder, _DUMP if waves else "")
    if verilog.file:
        _compile(verilog, folder, verilog.module, [DESIGN])
        listing = (folder / "sim.vvp").read_text("utf-8", "replace")
        root = re.search(r"\.scope module, \S+ \S+ \d+ \d+;\n((?: .*\n)*)", listing)
        ports = _PORT.findall(root[1] if root else "")
        verilog.check_ports(
            {re.sub(r"\\(.)", r"\1", name): (way.lower(), int(n)) for way, n, name in ports}
        )
    _compile(verilog, folder, verilog.top, [HARNESS, DESIGN])
    dump = [f"-{waves.suffix[1:]}", f"+waves={waves}"] if waves else ["-none"]
    # With -n, $stop ends the simulation instead of waiting at a prompt.
    args = ["-n", "-m", config.lib_entry("vpi", "icarus"), str(folder / "sim.vvp"), *dump]
    cwd = Path.cwd() if verilog.file else folder  # for the user's $readmemh
    return player(
        "vvp", args, folder=folder, cwd=cwd, top=verilog.top, find_unset=bool(verilog.file)
    )


def _compile(verilog: Verilog, folder: Path, top: str, files: list[str]) -> None:
    """As SystemVerilog, else as Verilog-2005, in which `bit` and `do` are ordinary names."""
    paths = ["-I", str(verilog.home), "-y", str(verilog.home)] if verilog.home else []
    logs = []
    for language in ("-g2012", "-g2005"):
        args = [language, "-o", "sim.vvp", "-s", top, *paths, *files]
        result = run("iverilog", args, cwd=folder, timeout=_BUILD_SECONDS, check=False)
        if not result.status:
            return
        logs.append(result.output)
    if any("Unable to find the root module" in log for log in logs):
        raise verilog.no_module()
    raise verilog.refusal("Icarus Verilog", logs[0].splitlines())
