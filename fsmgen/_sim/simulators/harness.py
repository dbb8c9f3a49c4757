"""The Verilog to simulate, and the module that packs its ports into two buses."""

from __future__ import annotations

import codecs
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..._errors import FsmgenError, InputError, Location, ToolError
from ..._hdl.verilog_names import verilog_names
from ..._model.circuit import Circuit, Port
from ..vectors import fields, response_ports, stimulus_ports

DESIGN, HARNESS = "design.v", "harness.v"


@dataclass(frozen=True)
class Verilog:
    """Verilog or SystemVerilog with the ports of `circuit`. Names are without any escape."""

    text: bytes
    circuit: Circuit
    module: str
    ports: Mapping[str, str]  # by the circuit's name
    file: str | None = None  # where the user keeps it, if it is theirs

    @classmethod
    def of(cls, circuit: Circuit, text: bytes, file: str | None = None) -> Verilog:
        names = verilog_names(circuit)
        return cls(text.removeprefix(codecs.BOM_UTF8), circuit, names.module, names.signals, file)

    @property
    def top(self) -> str:
        return "fsmgen_sim" if self.module != "fsmgen_sim" else "fsmgen_sim_top"

    @property
    def home(self) -> Path | None:
        """Where the files are that it includes."""
        return Path(self.file).absolute().parent if self.file else None

    def write(self, folder: Path, extra: str = "") -> None:
        (folder / DESIGN).write_bytes(self.text)
        (folder / HARNESS).write_text(self._harness(extra), "utf-8")

    def _harness(self, extra: str) -> str:
        circuit = self.circuit
        links = [(circuit.clocking.clock, "clock")] if circuit.clocking else []
        buses = {"stimulus": stimulus_ports(circuit), "response": response_ports(circuit)}
        for bus, ports in buses.items():
            links += [(p.name, f"{bus}[{low + p.width - 1}:{low}]") for p, low in fields(ports)]
        # A spare bit on top keeps each bus a vector, even with no ports in it.
        inputs, outputs = (sum(port.width for port in ports) + 1 for ports in buses.values())
        connections = ",\n".join(f"    .\\{self.ports[name]} ({net})" for name, net in links)
        return (
            "`timescale 1ns/1ps\n"
            f"module {self.top}(input wire clock, input wire [{inputs}:0] stimulus,\n"
            f"    output wire [{outputs}:0] response);\n"
            f"  assign response[{outputs}:{outputs - 1}] = 2'b00;\n"
            f"  \\{self.module} dut(\n{connections});\n{extra}endmodule\n"
        )

    def refusal(self, tool: str, lines: list[str]) -> FsmgenError:
        """The error for text that a simulator cannot build."""
        detail = "".join(f"\n  {line.replace(DESIGN, self.file or DESIGN)}" for line in lines[:10])
        if self.file:
            return InputError(f"{tool} cannot build this:{detail}", Location(self.file))
        return ToolError(f"{tool} cannot build the emitted Verilog:{detail}")

    def no_module(self) -> InputError:
        return InputError(
            f"there is no module {self.module!r} here; if yours has another name, give it "
            "with --name",
            Location(self.file or DESIGN),
        )

    def check_ports(self, found: Mapping[str, tuple[str, int]]) -> None:
        """`found` has the direction (`in`, `out`, `inout`) and width of each of the module's."""
        wanted: dict[str, Port] = {self.ports[p.name]: p for p in self.circuit.all_ports}
        faults = [f"has a port {n!r} that the design lacks" for n in found if n not in wanted]
        for name, port in wanted.items():
            if name not in found:
                faults.append(f"has no port {name!r}")
            elif found[name][0] != port.direction:
                faults.append(f"must have {name!r} as an {port.direction}put")
            elif found[name][1] != port.width:
                faults.append(f"has {name!r} of width {found[name][1]}, not {port.width}")
        if faults:
            message = f"module {self.module!r} " + ", and ".join(faults)
            controls = self.circuit.clocking.ports if self.circuit.clocking else ()
            if any(self.ports[port.name] not in found for port in controls):
                message += "; see --clock-name, --reset-name, --reset and --enable"
            raise InputError(message, Location(self.file or DESIGN))
