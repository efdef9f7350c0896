"""A picture whose right answer is plain, and running the command that the page offers."""

import os
import subprocess
import sysconfig

import numpy as np
from PIL import Image

GROUND, DARK, LIGHT, LESION = (235, 235, 235), (20, 90, 30), (120, 200, 60), (150, 70, 20)


def leaf(lesion_width=20):
    """200 x 100: ground 50%, dark green 30%, light green 16% and a lesion of 4%."""
    picture = np.full((100, 200, 3), GROUND, np.uint8)
    picture[:, 100:160] = DARK
    picture[:, 160:] = LIGHT
    picture[60:, 200 - lesion_width :] = LESION
    return picture


def labels_from(command, folder, name):
    """The labels that `command` writes for the image `name`, when a shell runs it in `folder`."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    subprocess.run(command, shell=True, check=True, cwd=folder, env=os.environ | {"PATH": path})
    return np.asarray(Image.open(folder / "huecut-results" / f"{name}.labels.png"))
