"""Seeded slips in emitted Verilog, and Icarus as an independent judge of what they change."""

import re
import tempfile
from pathlib import Path
from random import Random

from fsmgen import _tools
from tests.prove.batch import renamed

_OPERAND = r"~?[a-z]\w*(?:\[\w+\])?(?![\w\[']| ?[=!<>+-])"
_TERM = rf"(?:{_OPERAND}|~?\((?:[^()?]|\([^()]*\))*\))"


def _flipped_bit(found):
    return f"{found[1]}{int(found[2]) ^ 1}"


_SLIPS = {
    "flipped literal": (
        rf"(?<=[&|] ){_OPERAND}|(?<=[( ]){_OPERAND}(?= [&|])",
        lambda found: found[0][1:] if found[0][0] == "~" else f"~{found[0]}",
    ),
    "dropped term": (rf"\s+\| {_TERM}", lambda found: ""),
    "dropped factor": (rf"\s+& {_TERM}", lambda found: ""),
    "wrong constant": (r"(\d'd)(\d+)", _flipped_bit),
    "wrong reset value": (r"(if \(rst\)\s+\w+\s+<= )([^;]+)", lambda f: f"{f[1]}({f[2]}) ^ 1'b1"),
    "wrong power-up value": (r"(\n    \w+ = )([^;]+)", lambda f: f"{f[1]}({f[2]}) ^ 1'b1"),
}


def mutants(verilog, each, seed=0):
    """Up to `each` of every kind of slip, as (what and where, text)."""
    text = re.sub(r"//.*|(?s:`ifndef SYNTHESIS.*?`endif)", "", verilog)
    rng = Random(seed)
    for kind, (pattern, change) in _SLIPS.items():
        places = list(re.finditer(pattern, text))
        for found in rng.sample(places, min(each, len(places))):
            line = text.count("\n", 0, found.end()) + 1
            changed = text[: found.start()] + change(found) + text[found.end() :]
            yield f"{kind} at {' '.join(found[0].split())!r}, line {line}", changed


def random_run(circuit, cycles, seed=0):
    """Steps of (inputs, cycles), with a reset now and then."""
    rng, data = Random(seed), circuit.data
    ports = [p for p in data.ports if p.direction == "in"]
    for _ in range(cycles // 2):
        inputs = {p.name: rng.getrandbits(p.width) for p in ports}
        yield inputs | {"rst": int(rng.random() < 0.004)}, rng.choice([1, 1, 1, 5])


def differs_in_icarus(circuit, texts, runs):
    """For each text, whether in its run it ever shows other outputs than the emitted Verilog."""
    ports = [p for p in circuit.data.all_ports if p.name != "clk"]
    inputs = [p for p in ports if p.direction == "in"]
    outputs = [p for p in ports if p.direction == "out"]
    source, files = [renamed(circuit.verilog(), "original"), "module bench;"], {}

    def instance(module, name, run):
        wires = "".join(f"wire [{p.width - 1}:0] {name}_{p.name}; " for p in outputs)
        pins = [f".{p.name}(run{run}_{p.name})" for p in inputs]
        pins += [f".{p.name}({name}_{p.name})" for p in outputs]
        source.append(f"{wires}{module} {name}(.clk(clk{run}), {', '.join(pins)});")
        return "{" + ", ".join(f"{name}_{p.name}" for p in outputs) + "}"

    for r, run in enumerate({id(run): run for run in runs}.values()):
        files[f"run{r}"] = "".join(
            f"{cycles} {' '.join(str(values[p.name]) for p in inputs)}\n" for values, cycles in run
        )
        names = ", ".join(f"run{r}_{p.name}" for p in inputs)
        source += [f"reg [{p.width - 1}:0] run{r}_{p.name};" for p in inputs]
        source.append(f"reg clk{r} = 0; integer file{r}, cycles{r};")
        good, checks = instance("original", f"good{r}", r), []
        for n in (n for n, its in enumerate(runs) if its is run):
            source.append(f"reg seen{n} = 0;")
            checks.append(
                f"if (!seen{n} && {instance(f'm{n}', f'bad{n}', r)} !== {good}) "
                f'begin seen{n} = 1; $display("differs {n}"); end'
            )
        source.append(
            f'initial begin file{r} = $fopen("run{r}", "r");\n'
            f'while ($fscanf(file{r}, "{" %d" * (len(inputs) + 1)}", cycles{r}, {names}) > 1)\n'
            f"repeat (cycles{r}) begin #1 {' '.join(checks)} clk{r} = 1; #1 clk{r} = 0; end end"
        )
    source += ["endmodule", *(renamed(text, f"m{n}") for n, text in enumerate(texts))]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {**files, "bench.v": "\n".join(source)}.items():
            Path(folder, name).write_text(text)
        _tools.run("iverilog", ["-o", "bench", "bench.v"], cwd=folder)
        output = _tools.run("vvp", ["bench"], cwd=folder).output
    return [f"differs {n}\n" in output for n in range(len(texts))]
