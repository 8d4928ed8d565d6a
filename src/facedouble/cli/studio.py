"""The command that opens the studio."""

import sys
import webbrowser
from typing import Annotated

import typer
from typer import Option

app = typer.Typer()


@app.command(epilog="Example: facedouble studio --port 7860")
def studio(
    port: Annotated[
        int | None, Option(metavar="N", min=0, max=65535, help="By default, the first free from 7860.")
    ] = None,
) -> None:
    """Swap a face in the browser. Needs the studio extra."""
    from facedouble.studio import serve

    def ready(address: str) -> None:
        print(
            f"The studio is at {address}\nCtrl-C stops it, removes its uploads, and keeps finished renders.", flush=True
        )
        if sys.stdout.isatty():
            webbrowser.open(address)

    serve(port, ready)
