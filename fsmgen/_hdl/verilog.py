"""Verilog-2005, and the parts of it that SystemVerilog shares."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._errors import warn
from .._model import expr
from .._model.circuit import Circuit, Equation, Memory, Register
from .._model.expr import Node
from .._model.names import Names
from . import netlist
from .layout import Text, around, assignment, flat, joined, line
from .luts import truth_table
from .text import comment, equation_paragraphs, header, name_column, paragraphs
from .verilog_expr import Expressions, literal
from .verilog_lint import CPP_WORDS, has_constant_comparison, unread
from .verilog_names import KEYWORDS, escaped, plain, verilog_names


class Dialect(NamedTuple):
    wire: str
    register: str
    index: str  # the type of a named bit position
    clocked: str
    initialisers: bool  # power-up values stand in declarations, not in an `initial` block


_VERILOG = Dialect("wire", "reg", "", "always", initialisers=False)

_KEPT_WHOLE = '(* keep_hierarchy = "yes" *)'
_LONGEST_CHAIN = 64


def verilog(circuit: Circuit) -> str:
    return Module(circuit, _VERILOG).text()


class Module:
    def __init__(self, circuit: Circuit, dialect: Dialect) -> None:
        self.circuit = circuit = netlist.exact(circuit)
        self.dialect = dialect
        self.module, seen = verilog_names(circuit)
        if self.module not in (circuit.name, plain(circuit.name)):
            warn(
                f"the module is named {self.module!r}, since Verilator refuses one that has a port "
                f"of its own name; --name chooses another"
            )
        self.names = {name: escaped(identifier) for name, identifier in seen.items()}
        self.port_names = {port.name for port in circuit.all_ports}
        self.has_cpp_port = any(seen[port.name] in CPP_WORDS for port in circuit.all_ports)
        self.taken = Names([*KEYWORDS, self.module, *seen.values()])
        self.bit_names = [[self.fresh(n) for n in region.bit_names] for region in circuit.regions]
        self.indices = netlist.indices(circuit, self.bit_names)
        self.expressions = Expressions(self.names, self.indices)
        self.registers = {register.signal.param: register for register in circuit.registers}
        self.power_up = bool(circuit.clocking and circuit.clocking.power_up)
        self.luts: dict[int, str] = {}  # the helper module for each number of inputs

    def fresh(self, wish: str) -> str:
        return self.taken.fresh(plain(wish))

    def text(self) -> str:
        circuit = self.circuit
        shown = [netlist.state_labels(region) for region in circuit.regions]
        body = paragraphs(
            *self.parameters(),
            self.declarations(),
            *equation_paragraphs(circuit, "//", 2, self.equation),
            self.initial_values(),
            *(self.register(register) for register in circuit.registers),
            *(self.memory(memory) for memory in circuit.memories),
            self.sink(unread(circuit, (test for states in shown for test in states))),
            self.state_names(shown),
        )
        if has_constant_comparison(circuit):
            why = "  // The design has a comparison whose result is constant."
            body = [why, *_without_lint(["UNSIGNED", "CMPCONST"], ["", *body, ""])]
        module = [*self.ports(), "", *body, "", "endmodule"]
        return "\n".join([*paragraphs(header(circuit, "//"), module, *self.lut_modules()), ""])

    def ports(self) -> list[str]:
        ports, rows = self.circuit.all_ports, []
        clocked = {*self.registers, *(memory.read_data.param for memory in self.circuit.memories)}
        for port in ports:
            kind = self.dialect.register if port.name in clocked else self.dialect.wire
            direction = "input " if port.direction == "in" else "output"
            shape = _shape(port.width, port.signed, port.vector)
            rows.append((f"{direction} {kind}", shape, self.declared(port.name)))
        lines = []
        for port, row in zip(ports, _aligned(rows), strict=True):
            lines += [*self.attributes(port.name), f"  {row}{',' * (port is not ports[-1])}"]
        if self.has_cpp_port:
            lines = _without_lint(["SYMRSVDWORD"], lines)
        return [f"module {escaped(self.module)} (", *lines, ");"]

    def declared(self, name: str) -> str:
        """A signal's name in its declaration, with its power-up value if that belongs there."""
        if name in self.registers and self.power_up and self.dialect.initialisers:
            # The constants are declared after the ports.
            value = self.init(self.registers[name], named=name not in self.port_names)
            return f"{self.names[name]} = {flat(value)}"
        return self.names[name]

    def attributes(self, name: str) -> list[str]:
        register = self.registers.get(name)
        pairs = netlist.attributes(register).items() if register else ()
        found = [f'{attribute} = "{value}"' for attribute, value in pairs]
        return [f"  (* {', '.join(found)} *)"] if found else []

    def parameters(self) -> Iterator[list[str]]:
        for region, names in zip(self.circuit.regions, self.bit_names, strict=True):
            room = name_column(names)
            if names:
                yield [
                    f"  // Bit positions in {self.names[region.signal.param]}",
                    *(
                        f"  localparam {self.dialect.index}{n:{room}} = {i};"
                        for i, n in enumerate(names)
                    ),
                ]
        constants = self.circuit.constants
        room = name_column(self.names[signal.param] for signal, _ in constants)
        codes = {region.signal.width for region in self.circuit.regions}
        lines = []
        for signal, value in constants:
            shape = _shape(signal.width, signal.signed, vector=True)
            bits = literal(expr.wrap(value, signal.width), signal.width, signal.width in codes)
            lines.append(
                assignment(
                    2, f"localparam {shape} {self.names[signal.param]:{room}}", "=", bits, ";"
                )
            )
        yield lines

    def declarations(self) -> list[str]:
        circuit, dialect = self.circuit, self.dialect
        clocked = [r.signal for r in circuit.registers] + [m.read_data for m in circuit.memories]
        kinds = {s: dialect.register for s in clocked if s.param not in self.port_names}
        kinds |= dict.fromkeys(netlist.wires(circuit), dialect.wire)
        rows = [
            (kind, _shape(s.width, s.signed), self.declared(s.param)) for s, kind in kinds.items()
        ]
        for memory in circuit.memories:
            words = f"{self.names[memory.name]} [0:{memory.depth - 1}]"
            rows.append((dialect.register, _shape(memory.read_data.width, False), words))
        owners = [*(s.param for s in kinds), *(memory.name for memory in circuit.memories)]
        return [
            text
            for name, row in zip(owners, _aligned(rows), strict=True)
            for text in (*self.attributes(name), f"  {row};")
        ]

    def equation(self, equation: Equation) -> str:
        return self.kept(equation) if equation.keep else self.assign(equation)

    def assign(self, equation: Equation) -> str:
        target = flat(self.expressions.text(equation.target))
        return assignment(2, f"assign {target}", "=", self.expressions.text(equation.value), ";")

    def kept(self, equation: Equation) -> str:
        bits, table = truth_table(equation.value)
        if not bits:
            return self.assign(equation)
        target = flat(self.expressions.text(equation.target))
        if len(bits) not in self.luts:
            self.luts[len(bits)] = self.fresh(f"{self.module}_lut{len(bits)}")
        rows = 1 << len(bits)
        instance = self.fresh(f"{target}_lut")
        head = f"{self.luts[len(bits)]} #({rows}'h{table:0{rows // 4}X}) {instance} ("
        inputs = joined(",", [self.expressions.text(bit) for bit in reversed(bits)], ".in({", "})")
        return line(2, head, joined(",", [f".out({target})", inputs]), ");")

    def lut_modules(self) -> Iterator[list[str]]:
        for inputs, name in sorted(self.luts.items()):
            rows = 1 << inputs
            lines = [
                _KEPT_WHOLE,
                f"module {name} #(parameter [{rows - 1}:0] TABLE = {rows}'h0) (",
                f"  input  {self.dialect.wire} [{inputs - 1}:0] in,",
                f"  output {self.dialect.wire}       out",
                ");",
                "  assign out = TABLE[in];",
                "endmodule",
            ]
            why = f"// Any function of {inputs} bits, which synthesis leaves as one look-up table."
            yield [why, *_without_lint(["DECLFILENAME"], lines, indent="")]

    def init(self, register: Register, named: bool = True) -> Text:
        """A register's first value; for a state register, by the state's name."""
        signal, indices = register.signal, self.indices.get(register.signal, ())
        if named and (lone := netlist.lone_bit(register)) and lone[0] < len(indices):
            bit = f"{signal.width}'d1 << {indices[lone[0]]}"
            return bit if lone[1] else f"~({bit})"
        if named and (constant := netlist.initial_constant(self.circuit, register)):
            return self.names[constant.param]
        return literal(expr.wrap(register.init, signal.width), signal.width, register.is_state)

    def initial_values(self) -> list[str]:
        if not self.power_up or self.dialect.initialisers or not self.registers:
            return []
        lines = [
            assignment(4, self.names[n], "=", self.init(r), ";") for n, r in self.registers.items()
        ]
        return ["  // Power-up values", "  initial begin", *lines, "  end"]

    def register(self, register: Register) -> list[str]:
        clocking = self.circuit.clocking
        assert clocking
        events = f"posedge {self.names[clocking.clock]}"
        cases, rest = netlist.updates(register)
        arms: list[tuple[Text | None, Text | list[str]]] = [
            (self.expressions.text(select), self.expressions.text(value)) for select, value in cases
        ]
        if rest:
            arms.append((None, self.expressions.text(rest)))
        name = self.names[register.signal.param]
        if clocking.enable and not register.ignores_enable:
            arms = [(self.names[clocking.enable], _arms(6, name, arms) if cases else arms[0][1])]
        if clocking.reset:
            reset = self.names[clocking.reset]
            arms.insert(0, ("!" * clocking.reset_active_low + reset, self.init(register)))
            if clocking.reset_kind == "async":
                events += f" or {'negedge' if clocking.reset_active_low else 'posedge'} {reset}"
        return [
            *comment("//", register.comment, 2),
            *(["  (* keep *)"] if register.preserve else ()),  # Yosys marks the flip-flops by this
            f"  {self.dialect.clocked} @({events}) begin",
            *_arms(4, name, arms),
            "  end",
        ]

    def memory(self, memory: Memory) -> list[str]:
        clocking, text = self.circuit.clocking, self.expressions.text
        assert clocking
        name, word = self.names[memory.name], self.fresh(f"{memory.name}_word")
        data, zero = self.names[memory.read_data.param], flat(literal(0, memory.read_data.width))
        indent = 6 if clocking.enable else 4
        target = f"{name}[{flat(text(memory.write_address))}]"
        ports = [
            *_arms(indent, target, [(text(memory.write_enable), text(memory.write_data))]),
            assignment(indent, data, "<=", around(f"{name}[", text(memory.read_address), "]"), ";"),
        ]
        if clocking.enable:
            ports = [f"    if ({self.names[clocking.enable]}) begin", *ports, "    end"]
        return [
            *comment("//", memory.comment, 2),
            f"  integer {word};",
            "  initial begin",
            f"    for ({word} = 0; {word} < {memory.depth}; {word} = {word} + 1)",
            f"      {name}[{word}] = {zero};",
            "`ifndef SYNTHESIS",  # block RAM has no power-up value for its output
            f"    {data} = {zero};",
            "`endif",
            "  end",
            f"  always @(posedge {self.names[clocking.clock]}) begin",  # `always_ff` bars `initial`
            *ports,
            "  end",
        ]

    def sink(self, unused: Sequence[Node]) -> list[str]:
        if not unused:
            return []
        bits = joined(",", ["1'b0", *map(self.expressions.text, unused)], "&{", "}")
        return [
            "  // Not needed by the logic",
            assignment(2, f"wire {self.fresh('unused')}", "=", bits, ";"),
        ]

    def state_names(self, shown: Sequence[dict[Node, str]]) -> list[str]:
        lines, names = [], []
        for region, states in zip(self.circuit.regions, shown, strict=True):
            if states:
                names.append(self.fresh(f"{region.signal.param}_name"))
                value = _label_of(states)
                target = f"wire [{value.width - 1}:0] {names[-1]}"
                lines.append(assignment(2, target, "=", self.expressions.text(value), ";"))
        if not names:
            return []
        return [
            "`ifndef SYNTHESIS",
            "  // The state's name, for a waveform viewer to show as ASCII",
            *lines,
            line(
                2,
                f"wire {self.fresh('unused_name')} = ",
                joined(",", ["1'b0", *names], "&{", "}"),
                ";",
            ),
            "`endif",
        ]


def _label_of(states: dict[Node, str]) -> Node:
    """The label whose test holds. Many are chosen in several chains, as parsers limit depth."""
    width = 8 * max(map(len, states.values()))
    cases = [(test, expr.make("string", (), width, False, label)) for test, label in states.items()]
    several = len(cases) > _LONGEST_CHAIN
    chains = []
    for start in range(0, len(cases), _LONGEST_CHAIN):
        chain = expr.const(0, width) if several else expr.make("string", (), width, False, "?")
        for test, label in reversed(cases[start : start + _LONGEST_CHAIN]):
            chain = label if test is expr.TRUE else expr.mux(test, label, chain)
        chains.append(chain)
    return netlist.grouped("or", chains, chains[0]) if several else chains[0]


def _arms(
    indent: int, target: str, arms: Sequence[tuple[Text | None, Text | list[str]]]
) -> list[str]:
    """An if / else if / else chain, each arm a value for `target` or a block of lines."""
    lines = []
    for index, (condition, value) in enumerate(arms):
        words = ["else"] * (index > 0) + ["if ("] * (condition is not None)
        head = line(indent, " ".join(words), condition or "", ")" * (condition is not None))
        if isinstance(value, list):
            lines += [f"{head} begin", *value, " " * indent + "end"]
        elif words:
            lines += [head, assignment(indent + 2, target, "<=", value, ";")]
        else:
            lines.append(assignment(indent, target, "<=", value, ";"))
    return lines


def _shape(width: int, signed: bool, vector: bool = False) -> str:
    return " ".join(["signed"] * signed + [f"[{width - 1}:0]"] * (width > 1 or vector))


def _aligned(rows: Sequence[tuple[str, str, str]]) -> list[str]:
    """Declarations with their shapes and names in columns."""
    kinds, shapes = (max((len(row[i]) for row in rows), default=0) for i in (0, 1))
    return [
        f"{kind:{kinds}} {shape:{shapes}}{' ' * (shapes > 0)}{name}" for kind, shape, name in rows
    ]


def _without_lint(rules: Sequence[str], lines: Sequence[str], indent: str = "  ") -> list[str]:
    return [
        *(f"{indent}/* verilator lint_off {rule} */" for rule in rules),
        *lines,
        *(f"{indent}/* verilator lint_on {rule} */" for rule in rules),
    ]
