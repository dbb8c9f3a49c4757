"""`fsmgen list boards`."""

from __future__ import annotations

import os

import click

from ..._errors import InputError, Location
from .. import common


@click.command("boards")
@click.argument("platform", required=False)
@click.option("--template", is_flag=True, help="Write a board file to start from.")
@common.output
def command(platform: str | None, template: bool, output: str | None) -> None:
    """The platforms that can be built for, or the pins of one."""
    from ..._boards import listing, platforms
    from ..._boards.template import template as first_file

    if template and output and os.path.isfile(output):
        raise InputError("this file exists, and a template would replace it", Location(output))
    if platform is not None:
        board = platforms.find(platform)
        text = first_file(board, os.path.dirname(output or "")) if template else listing.pins(board)
        common.write_result(text, output)
    elif template:
        raise click.UsageError("--template needs a PLATFORM, such as icebreaker")
    else:
        table, notes = listing.boards()
        common.write_result(table, output)
        for note in notes:
            click.echo(note, err=True)
