"""The commands that build training data and train."""

import typer

app = typer.Typer()
