"""`fsmgen flash`."""

from __future__ import annotations

from typing import Any

import click

import fsmgen

from .build import board_options

_EFFECTS = {
    "ram": "loads the board's RAM, which lasts until it is switched off",
    "flash": "writes the board's flash memory",
    None: "programs the board",
}


@click.command("flash")
@board_options
@click.option("--write-flash", is_flag=True, help="Write flash memory where RAM is the default.")
@click.option("--dry-run", is_flag=True, help="Print the programmer's command and do not run it.")
def command(**arguments: Any) -> None:
    """Build if anything changed, then program the board: its RAM if it can load that."""
    done = fsmgen.flash(**arguments)
    click.echo(done.build if done.rebuilt else f"{done.build.bitstream} is up to date", err=True)
    if done.output:
        click.echo(done.output.rstrip(), err=True)
    verb = "Not run" if done.output is None else "Done"
    click.echo(f"{verb}: the command that {_EFFECTS[done.memory]}", err=True)
    click.echo(done)
