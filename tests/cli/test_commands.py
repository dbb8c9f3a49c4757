"""What the command line does apart from any one command's work."""

import subprocess
import sys

import pytest

from fsmgen._cli import COMMANDS
from fsmgen._compiler.encodings import ENCODINGS
from tests.support import EXAMPLES, run_cli

UART = EXAMPLES / "uart_tx.py"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    result = run_cli(command, "--help")
    assert result.exit_code == 0
    assert f" {command} " in result.stdout.splitlines()[0]


def test_a_misspelt_command_gets_the_nearest():
    result = run_cli("compair")
    assert result.exit_code == 2
    assert "compare" in result.stderr


@pytest.mark.parametrize("args", [["--help"], ["emit", str(UART)]])
def test_help_and_emit_load_no_heavy_library(args):
    command = [sys.executable, "-X", "importtime", "-m", "fsmgen", *args]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "click" in loaded
    assert not loaded & {"amaranth", "cocotb", "numba", "numpy", "z3", "pygraphviz", "wasmtime"}


@pytest.mark.parametrize(
    ("name", "word"), [("a.v", "always @"), ("a.sv", "input  logic"), ("a.vhd", "entity uart_tx")]
)
def test_the_extension_chooses_the_language(name, word, tmp_path):
    result = run_cli("emit", UART, "-o", tmp_path / name)
    assert (result.exit_code, result.stdout) == (0, "")
    assert word in (tmp_path / name).read_text()


def test_emit_will_not_replace_the_design(tmp_path):
    (copy := tmp_path / "uart.py").write_text(UART.read_text())
    assert run_cli("emit", copy, "-o", copy).exit_code == 2
    assert copy.read_text() == UART.read_text()


def test_parameters_are_literals_or_else_text():
    result = run_cli(
        "emit",
        "scaler",
        "-p",
        "samples=[1, 9]",
        "-p",
        "method=min-max",
        "-p",
        "width=4",
        "-p",
        "fraction=2",
    )
    assert result.exit_code == 0
    assert run_cli("emit", "decoder", "-p", "outputs").exit_code == 2


@pytest.mark.parametrize(
    ("block", "param", "message"),
    [
        ("address_decoder", "regions={'a': (0, 4), 'a': (4, 4)}", "the key 'a' is given twice"),
        ("category_encoder", "categories=['red' 'green']", "a comma is missing after 'red'"),
        ("category_encoder", "categories=['red'\n 'green']", "a comma is missing after 'red'"),
    ],
)
def test_a_slip_in_a_parameter_is_named(block, param, message):
    result = run_cli("emit", block, "-p", param)
    assert result.exit_code == 2 and message in result.stderr


def test_the_nearest_choice_is_found_in_any_case():
    assert "did you mean 'gray'" in run_cli("emit", UART, "-e", "GRAY").stderr


@pytest.mark.parametrize(
    ("what", "words"),
    [
        ("blocks", ["priority_encoder(inputs", "request[inputs] -> index"]),
        ("encodings", ENCODINGS),
        ("targets", ["ice40", "ecp5", "gowin"]),
    ],
)
def test_list(what, words):
    text = run_cli("list", what).stdout
    assert [word for word in words if word not in text] == []
