"""How long `fsmgen prove` takes as a whole process, on the largest tables and examples."""

from __future__ import annotations

import tempfile

from fsmgen._compiler.encodings import ENCODINGS

from ..corpus import read_corpus
from ..report import Options, Report, Skip, computer, table
from .emit import FSMGEN, ROOT, cost

TABLES = ("s298", "tbk", "scf")
EXAMPLES = ("sdram_sequencer", "uart_rx")
TARGET_SECONDS = 30

_PROVE = [*FSMGEN, "prove"]


def run(options: Options) -> Report:
    if options.machines:
        raise Skip("it has its own list of machines")
    sources = {name: entry.path for name, entry in read_corpus(TABLES).items()}
    sources |= {name: ROOT / "examples" / f"{name}.py" for name in EXAMPLES}
    encodings = [name for name in ENCODINGS if name != "custom"]
    rows, failures = [], []
    with tempfile.TemporaryDirectory() as folder:
        cost([*_PROVE, "decoder", "-p", "outputs=2"], 1, folder)  # writes the bytecode
        for name, path in sources.items():
            command = [*_PROVE, str(path.resolve())]
            seconds = {e: cost([*command, "-e", e], 1, folder).seconds for e in encodings}
            slowest = max(seconds, key=seconds.__getitem__)
            netlist = cost([*command, "--netlist", "ice40"], 1, folder).seconds
            worst = f"{seconds[slowest]:.1f} ({slowest})"
            rows.append([name, f"{seconds['one-hot']:.1f}", worst, f"{netlist:.1f}"])
            if seconds[slowest] > TARGET_SECONDS:
                failures.append(f"{name} in {slowest}: over {TARGET_SECONDS} s")
    headers = ["design", "one-hot, s", "slowest encoding, s", "one-hot iCE40 netlist, s"]
    return Report(f"On {computer()}.\n\n{table(headers, rows)}", failures)
