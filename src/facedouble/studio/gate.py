"""Lets in only the studio's own page, and only to the routes that it uses."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facedouble.studio.accounts import from_another_account

# Gradio's other routes serve files by path, and fetch addresses on a caller's behalf.
_ROUTES = re.compile(r"/|/(page|work)/.+|/gradio_api/(run/\w+|upload|startup-events)", re.DOTALL)
# Any other name is a site that has pointed its own at this machine. The port may be a tunnel's.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # or faces would outlast the studio, in the browser's cache
}


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] != "lifespan":
            if not _is_own(Headers(scope=scope), scope["path"]):
                app = PlainTextResponse("Only the studio's own page may use it.", 403)
            elif from_another_account(scope["client"], scope["server"]):
                app = PlainTextResponse("Only the account that started the studio may use it.", 403)
            elif not _ROUTES.fullmatch(scope["path"]):
                app = PlainTextResponse("Not found.", 404)
        await app(scope, receive, send_with_headers)


def _is_own(headers: Headers, path: str) -> bool:
    """Another port of this machine is another site. A link from anywhere may open the page, which changes nothing."""
    host = headers.get("host", "")
    followed_link = path == "/" and headers.get("sec-fetch-dest") == "document"
    return (
        _OWN_HOST.fullmatch(host) is not None
        and "x-forwarded-for" not in headers  # the server would take it for the client's address
        and headers.get("origin") in (None, f"http://{host}")
        and (headers.get("sec-fetch-site") in (None, "none", "same-origin") or followed_link)
    )
