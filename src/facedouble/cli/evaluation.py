"""The commands that measure swaps."""

import typer

app = typer.Typer()
