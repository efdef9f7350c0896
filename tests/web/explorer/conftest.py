from secrets import token_hex

import numpy as np
import pytest
from PIL import Image
from skimage import data

from tests.web.explorer.driving import opened
from tests.web.explorer.scenes import leaf
from tests.web.serving import connect, running


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """A folder whose name needs quoting in a shell."""
    folder = tmp_path_factory.mktemp("explorer") / "it's $HOME; my photos"
    folder.mkdir()
    Image.fromarray(leaf()).save(folder / "a leaf.png")
    Image.fromarray(leaf(lesion_width=40)).save(folder / "b leaf.png")
    cup = data.coffee()[::3, ::3]
    alpha = np.full(cup.shape[:2], 255, np.uint8)
    alpha[:20] = 0
    Image.fromarray(np.dstack([cup, alpha])).save(folder / "c cup.png")
    return folder


@pytest.fixture(scope="session")
def link(photos):
    with running("view", photos, "--max-upload", 1) as server:
        yield server.link


@pytest.fixture
def site(link):
    with connect(link) as client:
        yield client


@pytest.fixture
def fresh_link(link, site):
    """The shared server, without the history and the uploads of earlier tests."""
    session = site.get("session").json()
    for image in session["images"]:
        if image["is_upload"]:
            site.delete(f"images/{image['id']}").raise_for_status()
    update = {"seen": session["revision"], "revision": [token_hex(4), 1]}
    site.put("session", json=update | {"kept": 0, "steps": [], "applied": 0}).raise_for_status()
    return link


@pytest.fixture
def page(new_page, fresh_link):
    return opened(new_page(), fresh_link)
