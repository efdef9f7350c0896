"""The explorer from start to finish: its session, its link and its warm-up."""

import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import huecut
from huecut.errors import HuecutError
from huecut.io.read.inputs import find_inputs
from huecut.io.read.options import ReadOptions
from huecut.web import site
from huecut.web.explorer.app import explorer_app
from huecut.web.explorer.image_set import ImageSet
from huecut.web.explorer.session import Link, Session, open_session, state_folder


def run_explorer(
    paths: Sequence[Path],
    reading: ReadOptions,
    *,
    host: str,
    port: int,
    public_names: Sequence[str],
    max_upload: int,
    open_browser: bool,
    say: Callable[[str], None],
) -> None:
    """Serve until Ctrl-C. The link goes to standard output, and the rest to `say`."""
    inputs = find_inputs(paths, None, say) if paths else []
    with _session(paths, reading, say) as (session, is_kept), ExitStack() as stack:
        # After a crash, the same link lets an open page go on, and save what it still holds.
        former = session.link
        if former and former.host == host and port in (0, former.port) and _is_free(former):
            port, secret = former.port, former.secret
        else:
            secret = secrets.token_hex(16)
        listener = stack.enter_context(site.listen(host, port))
        session.link = Link(host, listener.getsockname()[1], secret)
        stack.callback(setattr, session, "link", None)

        def announce(link: str) -> None:
            say("The explorer is at this link. Ctrl-C stops it.")
            print(link, flush=True)

        threading.Thread(target=_load_kernels, daemon=True).start()
        images = ImageSet(inputs, reading, session)
        site.serve(
            explorer_app(images, session, paths, max_upload=max_upload, is_kept=is_kept),
            listener,
            secret=secret,
            max_body=max_upload,
            host=host,
            public_names=public_names,
            open_browser=open_browser,
            announce=announce,
        )


@contextmanager
def _session(
    paths: Sequence[Path], reading: ReadOptions, say: Callable[[str], None]
) -> Iterator[tuple[Session, bool]]:
    """The session, and whether it outlasts the server."""
    with ExitStack() as stack:
        try:
            session, is_kept = open_session(state_folder(), paths, reading), True
            say(f"Your work is kept in {session.folder}.")
        except OSError as error:
            say(
                f"Your work will NOT be kept: cannot write to {state_folder()} ({error.strerror}). "
                "Set HUECUT_STATE_DIR to another folder."
            )
            scratch = stack.enter_context(TemporaryDirectory(prefix="huecut-"))
            session, is_kept = open_session(Path(scratch), paths, reading), False
        except HuecutError as error:
            raise HuecutError(f"{error}; or move that file's folder away, to start anew") from error
        yield stack.enter_context(closing(session)), is_kept


def _is_free(link: Link) -> bool:
    try:
        site.listen(link.host, link.port).close()
    except HuecutError:
        return False
    return True


def _load_kernels() -> None:
    """While the browser starts, so that the first photo does not wait for them."""
    image = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    huecut.cluster(image)
