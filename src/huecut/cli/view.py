"""`huecut view`: the explorer."""

import secrets
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from huecut.cli import options as flag
from huecut.cli import serving


@flag.with_groups
def view(
    paths: Annotated[
        list[Path] | None, Argument(help="Images and folders; or drop photos on the page.")
    ] = None,
    host: serving.Host = serving.LOOPBACK,
    port: serving.Port = 0,
    public_name: serving.PublicName = None,
    browser: serving.Browser = True,
    max_upload: Annotated[int, Option(min=1, metavar="MB", help="The largest upload.")] = 200,
    *,
    options: flag.Reading,
) -> None:
    """See and correct classes and regions in the browser."""
    serving.require_web()
    from huecut.batch.inputs import find_inputs
    from huecut.cli.terminal import say
    from huecut.io.read.options import ReadOptions
    from huecut.web.explorer.launch import explorer
    from huecut.web.site import serve

    def announce(link: str) -> None:
        say("The explorer is at this link. Ctrl-C stops it.")
        print(link, flush=True)

    reading = ReadOptions(**options)
    inputs, max_body = find_inputs(paths) if paths else [], max_upload * 1_000_000
    with explorer(inputs, reading, max_body) as app:
        serve(
            app,
            secret=secrets.token_hex(16),
            max_body=max_body,
            host=host,
            port=port,
            public_names=public_name or (),
            open_browser=browser,
            announce=announce,
        )
