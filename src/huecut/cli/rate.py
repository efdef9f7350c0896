"""`huecut rate`: make a blind study, serve it to raters, and report on it."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from huecut.cli import options as flag
from huecut.cli import serving
from huecut.errors import HuecutError

app = typer.Typer(no_args_is_help=True, help="Compare methods by blind rating in the browser.")

StudyPath = Annotated[Path, Argument(help="The study's file, such as study.db.")]


@app.command()
@flag.with_groups
def create(
    study: StudyPath,
    paths: flag.Paths,
    method: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[:OPTIONS]",
            help="A method of cluster, or segment; repeat it. With options: hc:space=lab,bins=8.",
        ),
    ] = None,
    labels: Annotated[
        list[str] | None,
        Option(metavar="[NAME=]DIR", help="Any tool's label images, named like the images."),
    ] = None,
    title: Annotated[str, Option(help="Raters see this.")] = "Blind comparison",
    *,
    options: flag.Reading,
) -> None:
    """Make a study from images and two or more methods or folders of labels."""
    from rich.console import Console
    from rich.progress import track

    from huecut.cli.terminal import counted, say
    from huecut.io.read.inputs import find_inputs
    from huecut.io.read.options import ReadOptions
    from huecut.web.rating.create import create_study, label_folder, own_method

    reading = ReadOptions(**options)
    folders = [_named_folder(text) for text in labels or ()]
    # Label images may lie in a folder among the photos.
    inputs = [
        item
        for item in find_inputs(paths)
        if not any(_lies_apart(Path(item.path), folder, paths) for _, folder in folders)
    ]
    contenders = [(text, own_method(*_method_and_options(text))) for text in method or ()]
    contenders += [(name, label_folder(folder, inputs)) for name, folder in folders]
    names = [name for name, _ in contenders]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise HuecutError(
            f"two methods are named {twice!r}; a folder is named by --labels NAME=DIR"
        )
    console = Console(stderr=True)
    images = track(inputs, "Drawing", console=console, disable=not console.is_terminal)
    create_study(study, images, dict(contenders), title=title, reading=reading)
    say(f"Made a study of {counted(len(inputs), 'image')}. Next: huecut rate serve {study}")


def _method_and_options(text: str) -> tuple[str, dict[str, Any]]:
    name, _, options = text.partition(":")
    typed = flag.pairs("--method", flag.listed([options]) if options else [], "NAME:OPTION=VALUE")
    return name, {key.replace("-", "_"): flag.typed_value(value) for key, value in typed.items()}


def _named_folder(text: str) -> tuple[str, Path]:
    name, equals, folder = text.partition("=")
    if not (name and equals) or Path(text).is_dir():
        return Path(text).resolve().name, Path(text)
    return name, Path(folder).expanduser()


def _lies_apart(image: Path, labels: Path, given: list[Path]) -> bool:
    """Whether `image` is in a folder of labels that is not itself where the photos were sought."""
    labels = labels.resolve()
    return image.resolve().is_relative_to(labels) and not any(
        path.resolve().is_relative_to(labels) for path in given
    )


@app.command()
def serve(
    study: StudyPath,
    host: serving.Host = serving.LOOPBACK,
    port: serving.Port = 8642,
    public_name: serving.PublicName = None,
    browser: serving.Browser = True,
) -> None:
    """Let raters vote. The link is the same each time, so they can stop and go on later."""
    serving.require_web()
    from huecut.cli.terminal import say
    from huecut.web import site
    from huecut.web.rating.app import MAX_BODY, rating_app
    from huecut.web.rating.database import Database
    from huecut.web.rating.study import Study

    def announce(link: str) -> None:
        say("Raters open this link. Ctrl-C stops the server; every vote is already saved.")
        if host == serving.LOOPBACK and not public_name:
            say("It works on this machine only; --host 0.0.0.0 opens it to others.")
        print(link, flush=True)

    with closing(Database(study)) as database, site.listen(host, port) as listener:
        opened = Study(database)
        site.serve(
            rating_app(opened),
            listener,
            secret=opened.secret,
            max_body=MAX_BODY,
            host=host,
            public_names=public_name or (),
            open_browser=browser,
            announce=announce,
        )


@app.command()
def raters(study: StudyPath) -> None:
    """List raters, their progress, and the ending that makes the study's link their own."""
    from huecut.io.write.text import printable
    from huecut.web.rating.database import Database
    from huecut.web.rating.study import Study

    with closing(Database(study)) as database:
        opened = Study(database)
        for rater in opened.raters():
            print(f"#{rater.key}  {rater.n_votes:>5} of {opened.n_trials}  {printable(rater.name)}")


@app.command()
def report(study: StudyPath, out: flag.Out) -> None:
    """Write the results as a page and as CSV. The server may go on running."""
    from huecut.cli.terminal import counted, say
    from huecut.io.write.text import printable
    from huecut.web.rating.database import Database
    from huecut.web.rating.report import write_report
    from huecut.web.rating.study import Study

    with closing(Database(study)) as database:
        comparisons = write_report(Study(database), out)
    for pair in comparisons:
        wins, losses, ties = pair.relative.counts
        line = f"{pair.first} wins {wins}, {pair.second} wins {losses}, comparable {ties}"
        images = counted(pair.n_images, "image")
        print(printable(f"{line}, of {images} (sign test p = {pair.relative.p_value:.3g})"))
    say(f"Wrote report.html, report.csv and votes.csv to {out}.")
