"""Working the explorer's page as a user would, and reading what it shows."""

from io import BytesIO

from PIL import Image
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"
# Places on the leaf, as fractions of its width and height.
ON_GROUND, ON_DARK, ON_LIGHT, ON_LESION = (0.2, 0.5), (0.65, 0.5), (0.9, 0.2), (0.95, 0.8)


def opened(page, link):
    page.goto(link)
    page.locator("#workspace").wait_for()
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_shares(page, *shares, within=0.051, of="#rows"):
    match = """([shares, within, list]) => {
        const shown = [...document.querySelectorAll(`${list} .share`)];
        const near = (node, row) => Math.abs(parseFloat(node.textContent) - shares[row]) < within;
        return shown.length === shares.length && shown.every(near);
    }"""
    page.wait_for_function(match, arg=[list(map(float, shares)), within, of])


def place(page, fractions, aspect=2):
    """Where a place on the fitted image is on the page."""
    page.evaluate("new Promise(requestAnimationFrame)")
    return place_in(page.locator("#stage").bounding_box(), fractions, aspect)


def place_in(box, fractions, aspect=2):
    margin = 40 * (box["width"] >= 600)
    width = min(box["width"] - margin, (box["height"] - margin) * aspect)
    return (
        box["x"] + box["width"] / 2 + (fractions[0] - 0.5) * width,
        box["y"] + box["height"] / 2 + (fractions[1] - 0.5) * width / aspect,
    )


def seen(page, at):
    """The colour on the screen."""
    page.evaluate("new Promise(requestAnimationFrame)")
    shot = page.screenshot(clip={"x": at[0], "y": at[1], "width": 1, "height": 1})
    return Image.open(BytesIO(shot)).getpixel((0, 0))[:3]


def name_class(page, label, name):
    page.get_by_label(f"Name of label {label}").fill(name)
    page.keyboard.press("Enter")


def expect_names(page, *names):
    read = "[...document.querySelectorAll('#rows [type=text]')].map((field) => field.value)"
    page.wait_for_function(f"(names) => `${{{read}}}` === `${{names}}`", arg=list(names))


def expect_saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def downloaded(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def copied_command(page):
    press(page, "Copy command")
    expect(page.get_by_role("alert")).to_have_text("Copied.")
    command = page.locator("#command").inner_text()
    page.wait_for_function(
        "(text) => navigator.clipboard.readText().then((got) => got === text)", arg=command
    )
    return command
