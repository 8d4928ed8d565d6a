"""The page's routes. Gradio runs its calls and takes its uploads, and the page itself is plain files."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import gradio
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from facedouble.studio.gate import Gate
from facedouble.studio.session import Session
from facedouble.studio.tasks import one_line
from facedouble.studio.workspace import Workspace

_PAGE = Path(__file__).with_name("page")


class _GatedServer(gradio.Server):
    def build_middleware_stack(self) -> ASGIApp:
        """Outside Gradio's own middleware, which welcomes pages from other ports of this machine."""
        return Gate(super().build_middleware_stack())


@contextmanager
def listening(session: Session, workspace: Workspace, host: str, port: int) -> Iterator[None]:
    server = _GatedServer(openapi_url=None)
    for name, call in session.calls().items():
        # Not through Gradio's queue, whose jobs end with the page that asked for them.
        server.api(_endpoint(call, workspace), name=name, queue=False)
    server.get("/")(lambda: FileResponse(_PAGE / "index.html"))
    server.mount("/page", StaticFiles(directory=_PAGE))
    server.mount("/work", StaticFiles(directory=workspace.served))
    server.launch(
        server_name=host, server_port=port, share=False, ssr_mode=False, enable_monitoring=False, run_history=False,
        inline=False, quiet=True, prevent_thread_lock=True,
    )  # fmt: skip
    with closing(server.get_blocks().server):
        yield


def _endpoint(call: Callable[..., Any], workspace: Workspace) -> Callable[[dict], dict]:
    def answer(arguments: dict) -> dict:
        try:
            return {"value": call(**arguments)}
        except Exception as error:
            return {"error": workspace.for_page(one_line(error))}

    return answer
