"""`huecut view`: the explorer."""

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
    """See, correct and teach classes, and cut things out, in the browser."""
    serving.require_web()
    from huecut.cli.terminal import say
    from huecut.io.read.options import ReadOptions
    from huecut.web.explorer.launch import run_explorer

    run_explorer(
        paths or [],
        ReadOptions(**options),
        host=host,
        port=port,
        public_names=public_name or (),
        max_upload=max_upload * 1_000_000,
        open_browser=browser,
        say=say,
    )
