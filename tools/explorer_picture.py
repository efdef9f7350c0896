"""Photograph the explorer for docs/browser.md: python -m tools.explorer_picture

It drives the real page in the Chromium on PATH, as the browser tests do.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from skimage import data

from tests.web.explorer.driving import expect_saved, opened, place
from tests.web.serving import chromium, running

# Lines through places on the photo, as fractions of its width and height.
STROKES = {
    "background": [
        [(0.22, 0.1), (0.08, 0.2), (0.03, 0.42), (0.15, 0.36)],
        [(0.62, 0.1), (0.64, 0.4), (0.8, 0.4), (0.84, 0.25), (0.8, 0.06)],
    ],
    "suit": [[(0.2, 0.5), (0.1, 0.68), (0.2, 0.85)], [(0.48, 0.62), (0.58, 0.6)]],
    "helmet": [[(0.62, 0.85), (0.72, 0.74), (0.88, 0.8)], [(0.38, 0.39), (0.48, 0.42)]],
    "head": [[(0.34, 0.18), (0.38, 0.08), (0.52, 0.08), (0.55, 0.18)], [(0.4, 0.24), (0.48, 0.25)]],
}
# Whether the page shows the result of all the strokes.
SETTLED = """async () => {
    const { same, state } = await import("./static/explorer/state.js");
    const { wanted } = await import("./static/explorer/history.js");
    const { requestFor } = await import("./static/explorer/requests.js");
    while (state.shown.tile.is_preview || !same(state.shown.request, requestFor(wanted()))) {
        await new Promise(requestAnimationFrame);
    }
}"""

with TemporaryDirectory() as folder, chromium() as browser:
    Image.fromarray(data.astronaut()).save(photo := Path(folder, "astronaut.png"))
    with running("view", photo) as server:
        page = opened(browser.new_page(viewport={"width": 1200, "height": 760}), server.link)
        page.get_by_label("Teach").check()
        for row, (name, lines) in enumerate(STROKES.items()):
            if row > 1:
                page.get_by_role("button", name="Add a class").click()
            page.locator("#brushes [type=text]").nth(row).fill(name)
            page.keyboard.press("Enter")
            page.locator("#brushes [type=radio]").nth(row).check()
            for first, *rest in lines:
                page.mouse.move(*place(page, first, aspect=1))
                page.mouse.down()
                for point in rest:
                    page.mouse.move(*place(page, point, aspect=1))
                page.mouse.up()
        page.mouse.move(0, 0)
        expect_saved(page)
        page.evaluate(SETTLED)
        page.screenshot(path="docs/images/explorer.jpg", quality=85)
