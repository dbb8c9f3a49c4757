"""The command line. It parses, calls the API and prints; failures become exit statuses here."""

from __future__ import annotations

import gc
import importlib
import warnings
from typing import Any

import click

from .._errors import FsmgenError, FsmgenWarning, unknown

# The summaries stand here so that `--help` imports no command.
COMMANDS = {
    "emit": "Write a design as Verilog or another language.",
    "sim": "Simulate the circuit against the design, with no testbench.",
    "compare": "Measure flip-flops, LUTs and Fmax in several encodings.",
    "prove": "Prove that the Verilog behaves as the design does.",
    "tune": "Search for the fastest or the smallest circuit.",
    "check": "Look for mistakes in a machine.",
    "draw": "Draw a machine's state diagram.",
    "build": "Make a bitstream for a board.",
    "flash": "Build if needed, then program the board.",
    "list": "Show the blocks, encodings, targets or boards.",
}


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    click.echo(f"warning: {message}", err=True)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            module = importlib.import_module(f"{__name__}.commands.{cmd_name}")
            command: click.Command = module.command
            return command
        if not ctx.resilient_parsing and not cmd_name.startswith("-"):
            ctx.fail(unknown("command", cmd_name, COMMANDS))
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        # A large design is millions of objects and no garbage; looking for some would dominate.
        gc.set_threshold(200_000, 50, 100)
        with warnings.catch_warnings():
            warnings.simplefilter("default", FsmgenWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except FsmgenError as error:
                click.echo(f"error: {error}", err=True)
                ctx.exit(error.exit_status)
            except KeyboardInterrupt:
                click.echo("interrupted", err=True)
                ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fsmgen")
def main() -> None:
    """State machines for FPGAs: describe one once, then compile, test and measure it.

    SOURCE is design.py, design.py:name, a KISS2 file or a block's name. A .py file is run as
    Python.
    """
