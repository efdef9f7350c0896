"""What stands between the network and either site: who may ask, and how much they may send."""

import re
import secrets
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d+)?")
SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Serves `app` under /`secret`/, to pages of that same site and to nobody else."""

    def __init__(self, app: ASGIApp, *, secret: str, names: Collection[str], max_body: int):
        self.app = app
        self.secret = secret
        self.names = {name.lower() for name in (*LOOPBACK_NAMES, *names)}
        self.max_body = max_body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(SAFETY_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        app = self._refusal(scope) or self.app
        await app(
            {**scope, "root_path": f"/{self.secret}"}, self._limited(scope, receive), send_safely
        )

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        parts = HOST.fullmatch(host)
        # Any other name may be a stranger's, pointed at this machine to read the site.
        if not parts or (parts["address"] or parts["name"]) not in {
            *self.names,
            scope["server"][0],
        }:
            return PlainTextResponse(
                "huecut does not answer to this host name. If it is yours, start huecut with "
                "--public-name.",
                403,
            )
        if headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            return PlainTextResponse("huecut does not answer requests from other sites.", 403)
        secret, slash, _ = scope["path"][1:].partition("/")
        if not secrets.compare_digest(secret.encode(), self.secret.encode()):
            return PlainTextResponse("Nothing here. Open the whole link that you were given.", 404)
        return None if slash else RedirectResponse(f"/{self.secret}/")

    def _limited(self, scope: Scope, receive: Receive) -> Receive:
        declared = int(Headers(scope=scope).get("content-length", 0))
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if max(declared, received) > self.max_body:
                raise HTTPException(413, f"that is over the limit of {self.max_body / 1e6:g} MB")
            return message

        return receive_within_limit
