"""What both sites share: their static files, their error replies and their server."""

import logging
import mimetypes
import os
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from huecut.errors import HuecutError
from huecut.web.database import ConflictError, StorageError
from huecut.web.guard import Guard

STATIC = Path(__file__).with_name("static")

# The Windows registry often calls scripts text/plain, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")


def new_app(page: str) -> FastAPI:
    """An app that serves static/`page` and static/shared. Its errors are {"detail": one line}."""
    app = FastAPI(openapi_url=None)
    for folder in (page, "shared"):
        app.mount(f"/static/{folder}", StaticFiles(directory=STATIC / folder))

    @app.get("/")
    def index() -> FileResponse:
        return FileResponse(STATIC / page / "index.html")

    @app.exception_handler(HuecutError)
    def bad_input(_: Request, error: HuecutError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 400)

    @app.exception_handler(ConflictError)
    def conflict(_: Request, error: ConflictError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 409)

    @app.exception_handler(StorageError)
    def unavailable(_: Request, error: StorageError) -> JSONResponse:
        # Only SQLite's words: a study's name may tell the methods.
        return JSONResponse({"detail": f"the server's storage failed ({error.__cause__})"}, 503)

    @app.exception_handler(OSError)
    @app.exception_handler(ClientDisconnect)
    def interrupted(_: Request, error: Exception) -> JSONResponse:
        cause = getattr(error, "strerror", None) or "the request was cut short"
        return JSONResponse({"detail": f"the server could not do that: {cause}"}, 503)

    @app.exception_handler(RequestValidationError)
    def bad_request(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse({"detail": f"{first['loc'][-1]}: {first['msg']}"}, 400)

    return app


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise HuecutError(
            f"cannot listen on {host} port {port} ({cause}); choose another --port or --host"
        ) from error
    # Connections inherit this; without it each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _unwind_on_signals() -> None:
    """A kill or a closed terminal acts as Ctrl-C, so that we can tidy up. nohup still holds."""
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def link(address: str, port: int, secret: str, public_names: Sequence[str]) -> str:
    """The link to a site that listens on the IP `address`."""
    if public_names:
        address = public_names[0]
    elif ip_address(address).is_unspecified:
        address = socket.gethostname()
    return f"http://{f'[{address}]' if ':' in address else address}:{port}/{secret}/"


def serve(
    app: FastAPI,
    listener: socket.socket,
    *,
    secret: str,
    max_body: int,
    host: str,
    public_names: Sequence[str],
    open_browser: bool,
    announce: Callable[[str], None],
) -> None:
    """Serve until Ctrl-C, on what `listen` gave for `host`. `announce` is given the link."""
    with suppress(KeyboardInterrupt):
        address, port = listener.getsockname()[:2]
        own_names = [] if ip_address(address).is_loopback else [host, socket.gethostname()]
        guard = Guard(app, secret=secret, names=[*own_names, *public_names], max_body=max_body)
        config = uvicorn.Config(
            guard,
            log_level="warning",
            lifespan="off",
            ws="none",
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=3,
        )
        _unwind_on_signals()
        url = link(address, port, secret, public_names)
        announce(url)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        server = uvicorn.Server(config)
        # A request that Ctrl-C cuts short is no error.
        logging.getLogger("uvicorn.error").addFilter(lambda _: not server.should_exit)
        server.run(sockets=[listener])
