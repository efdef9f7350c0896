import numpy as np
import pytest
from PIL import Image
from skimage import data

from tests.web.explorer.scenes import leaf
from tests.web.serving import running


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
