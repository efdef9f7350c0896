"""How long the explorer takes to show a 12-megapixel JPEG, and to repaint after a slider move.

    python -m benchmarks.browser [--photo FILE]

It drives the real page in the Chromium on PATH, without a GPU. A time runs from the user's event
until the page has painted the result and handed that frame to the compositor. Exits with 1 if the
slowest of any row misses its limit.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright
from skimage import data

FIRST_RESULT_MS, SLIDER_MS = 1000, 50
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


def twelve_megapixels(path: Path) -> Path:
    """An enlarged photo with sensor-like noise."""
    pixels = np.asarray(Image.fromarray(data.astronaut()).resize((4000, 3000), Image.BICUBIC))
    noise = 2 * np.random.default_rng(0).standard_normal(pixels.shape, np.float32)
    Image.fromarray((pixels + noise).round().clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


@contextmanager
def explorer() -> Iterator[str]:
    command = [sys.executable, "-m", "huecut", "view", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def settle(page: Page) -> None:
    page.wait_for_selector("body[aria-busy=false] #slider[data-instant=true]")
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


def measure(page: Page, photo: Path) -> Iterator[tuple[str, list[float], int]]:
    for mode in "Colour classes", "Regions":
        if mode == "Regions":
            page.get_by_label(mode).check()
            settle(page)
        yield f"{mode}: first result of an upload", first_results(page, photo), FIRST_RESULT_MS
        yield f"{mode}: slider move", slider_moves(page), SLIDER_MS
        page.get_by_role("button", name="Auto").click()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--photo", type=Path, help="your own photo, in place of an enlarged one")
    photo = parser.parse_args().photo
    chromium = shutil.which("chromium") or sys.exit("this needs chromium on PATH")
    missed = False
    with TemporaryDirectory() as scratch, explorer() as link, sync_playwright() as playwright:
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
