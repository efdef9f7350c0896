"""The flags of the commands that serve a page."""

from typing import Annotated

from typer import Option

from huecut.errors import import_extra

LOOPBACK = "127.0.0.1"

Host = Annotated[
    str, Option(metavar="ADDRESS", help="0.0.0.0 lets in other machines that have the link.")
]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]
PublicName = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A further host name by which others reach this machine."),
]
Browser = Annotated[bool, Option("--browser/--no-browser", help="Open the page in a browser.")]


def require_web() -> None:
    for module in "fastapi", "platformdirs", "uvicorn":
        import_extra(module, "web")
