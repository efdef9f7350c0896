"""How soon the explorer shows a 12-megapixel JPEG, and answers the slider, a stroke or a click.

    python -m benchmarks.browser [--photo FILE]

It drives the real page in the Chromium on PATH, without a GPU. A time runs from the user's event
until the page has painted the result and handed that frame to the compositor. Exits with 1 if the
slowest of any row misses its limit.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright
from skimage import data

FIRST_RESULT_MS, SLIDER_MS, STROKE_MS = 1000, 50, 300
REPEATS = 5
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
WINDOW = {"width": 1920, "height": 1080}

# Resolves once the labels have been put on the canvas and that frame is finished.
STOPWATCH = """([id, type]) => {
    const context = document.getElementById("overlay").getContext("2d");
    window.stopwatch = new Promise((resolve) => {
        const start = (event) => {
            context.putImageData = (...parts) => {
                delete context.putImageData;
                context.putImageData(...parts);
                setTimeout(() => resolve(performance.now() - event.timeStamp));
            };
        };
        document.getElementById(id).addEventListener(type, start, { once: true, capture: true });
    });
}"""
# The same from a button's release, but only the result of all strokes and clicks so far will do.
RESULT_STOPWATCH = """async () => {
    const { on, same, state } = await import("./static/explorer/state.js");
    const { wanted } = await import("./static/explorer/history.js");
    const { requestFor } = await import("./static/explorer/requests.js");
    const isWanted = () => same(state.shown.request, requestFor(wanted()));
    window.stopwatch = new Promise((resolve) => {
        const start = (event) => {
            const painted = () => setTimeout(() => resolve(performance.now() - event.timeStamp));
            on("result", () => isWanted() && requestAnimationFrame(painted));
        };
        addEventListener("pointerup", start, { once: true, capture: true });
    });
}"""


def twelve_megapixels(path: Path) -> Path:
    """An enlarged photo with sensor-like noise."""
    pixels = np.asarray(Image.fromarray(data.astronaut()).resize((4000, 3000), Image.BICUBIC))
    noise = 2 * np.random.default_rng(0).standard_normal(pixels.shape, np.float32)
    Image.fromarray((pixels + noise).round().clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


@contextmanager
def explorer(state: str) -> Iterator[str]:
    command = [sys.executable, "-m", "huecut", "view", "--no-browser"]
    env = os.environ | {"HUECUT_STATE_DIR": state}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def settle(page: Page) -> None:
    idle = "body[aria-busy=false]:not(:has(#brushes.preview)) #slider[data-instant=true]"
    page.wait_for_selector(idle, state="attached")
    page.wait_for_timeout(1000)  # for the sharper copy that a large window asks for


def first_results(page: Page, photo: Path) -> list[float]:
    """Each upload is a new image to the server. The first, which may compile, is not counted."""
    times = []
    for _ in range(REPEATS + 1):
        page.evaluate(STOPWATCH, ["file", "change"])
        page.locator("#file").set_input_files(photo)
        times.append(page.evaluate("stopwatch"))
        settle(page)
    return times[1:]


def slider_moves(page: Page) -> list[float]:
    """Every stop, there and back, by the arrow keys."""
    slider = page.locator("#slider")
    slider.press("Home")
    settle(page)
    times, stops = [], int(slider.get_attribute("max"))
    for key in ["ArrowRight"] * stops + ["ArrowLeft"] * stops:
        page.evaluate(STOPWATCH, ["slider", "keydown"])
        page.keyboard.press(key)
        times.append(page.evaluate("stopwatch"))
    return times


def on_photo(page: Page, x: float, y: float) -> tuple[float, float]:
    """From fractions of the square in the middle of the stage."""
    box = page.locator("#stage").bounding_box()
    side = 0.7 * min(box["width"], box["height"])
    return (
        box["x"] + box["width"] / 2 + (x - 0.5) * side,
        box["y"] + box["height"] / 2 + (y - 0.5) * side,
    )


def time_to_result(page: Page, event: Callable[[], None]) -> float:
    """From the release of the button until the labels of a new reply have been painted."""
    page.evaluate(RESULT_STOPWATCH)
    event()
    return page.evaluate("stopwatch")


def strokes(page: Page, rest: Callable[[], None]) -> list[float]:
    """Of three classes in turn, with a `rest` before each."""
    times, rng = [], np.random.default_rng(0)
    for index in range(3 + 3 * REPEATS):
        rest()
        page.keyboard.press(str(index % 3 + 1))
        start = np.array([(0.9, 0.15), (0.25, 0.8), (0.4, 0.15)][index % 3]) + rng.normal(
            0, 0.03, 2
        )
        page.mouse.move(*on_photo(page, *start))
        page.mouse.down()
        page.mouse.move(*on_photo(page, *start + rng.normal(0, 0.05, 2)), steps=20)
        times.append(time_to_result(page, page.mouse.up))
    return times[3:]  # The first may compile.


def clicks(page: Page) -> list[float]:
    places = np.random.default_rng(0).random((REPEATS + 1, 2))
    times = []
    for place in places:
        settle(page)
        times.append(time_to_result(page, partial(page.mouse.click, *on_photo(page, *place))))
    return times[1:]


def measure(page: Page, photo: Path) -> Iterator[tuple[str, list[float], int]]:
    for mode in "Colour classes", "Regions":
        if mode == "Regions":
            page.get_by_label(mode).check()
            settle(page)
        yield f"{mode}: first result of an upload", first_results(page, photo), FIRST_RESULT_MS
        yield f"{mode}: slider move", slider_moves(page), SLIDER_MS
        page.get_by_role("button", name="Auto").click()
    page.get_by_label("Select", exact=True).check()
    yield "Select: click", clicks(page), STROKE_MS
    page.get_by_label("Teach").check()
    page.get_by_role("button", name="Add a class").click()
    page.keyboard.press("Enter")
    yield "Teach: stroke", strokes(page, partial(settle, page)), STROKE_MS
    # By then the page has asked for the last result at full size.
    busy = partial(page.wait_for_timeout, 700)
    yield "Teach: stroke, while the server is at work", strokes(page, busy), STROKE_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--photo", type=Path, help="your own photo, in place of an enlarged one")
    photo = parser.parse_args().photo
    chromium = shutil.which("chromium") or sys.exit("this needs chromium on PATH")
    missed = False
    with (
        TemporaryDirectory() as scratch,
        explorer(scratch) as link,
        sync_playwright() as playwright,
    ):
        photo = photo or twelve_megapixels(Path(scratch, "photo.jpg"))
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport=WINDOW)
        page.set_default_timeout(120_000)
        page.goto(link)
        page.get_by_text("Drop a photo here").wait_for()
        print("| explorer | median ms | slowest ms | limit ms |\n|---|---|---|---|")
        for name, times, limit in measure(page, photo):
            print(f"| {name} | {statistics.median(times):.0f} | {max(times):.0f} | {limit} |")
            missed |= max(times) > limit
    sys.exit(missed)


if __name__ == "__main__":
    main()
