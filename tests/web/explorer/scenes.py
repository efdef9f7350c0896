"""A picture whose right answer is plain, reading the server's tiles, and running its commands."""

import json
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
    return np.asarray(Image.open(folder / command.split()[-1] / f"{name}.labels.png"))


def ids_of(site):
    return [image["id"] for image in site.get("session").json()["images"]]


def partitions(site, request, **options):
    """{stop: (labels, figures)} of a tile, read as its format's description says."""
    reply = site.post("tile", json={"request": request, **options})
    assert reply.status_code == 200, reply.text
    body = reply.content
    start = 4 + int.from_bytes(body[:4], "little")
    header = json.loads(body[4:start])
    shape = header["grid"]["rows"], header["grid"]["columns"]
    parts = np.frombuffer(body, f"<u{header['part_bytes']}", np.prod(shape), start).reshape(shape)
    tables = np.frombuffer(body, "<u4", offset=start + -(-parts.nbytes // 4) * 4)
    tables = tables.reshape(len(header["partitions"]), header["n_parts"])
    return {
        figures["stop"]: (table[parts], figures)
        for figures, table in zip(header["partitions"], tables, strict=True)
    }
