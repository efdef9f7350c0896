"""Windows on a grid of square cells that starts at the image's corner."""

from itertools import pairwise

from huecut.raster import Window


def aligned(window: Window, cell: int) -> Window:
    """The cells that the window touches."""
    top, left = window.top // cell * cell, window.left // cell * cell
    height, width = window.top + window.height - top, window.left + window.width - left
    return Window(top, left, -(-height // cell) * cell, -(-width // cell) * cell)


def grown(window: Window, margin: int) -> Window:
    top, left, height, width = window
    return Window(top - margin, left - margin, height + 2 * margin, width + 2 * margin)


def intersection(first: Window, second: Window) -> Window:
    top, left = max(first.top, second.top), max(first.left, second.left)
    bottom = min(first.top + first.height, second.top + second.height)
    right = min(first.left + first.width, second.left + second.width)
    return Window(top, left, bottom - top, right - left)


def coarsened(window: Window, cell: int) -> Window:
    """An aligned window, counted in cells."""
    return Window(*(length // cell for length in window))


def cut(window: Window, most: tuple[int, int], cell: int) -> list[Window]:
    """The window in nearly equal parts of about `most` rows and columns, cut between cells."""
    whole = aligned(window, cell)

    def ends(start: int, length: int, longest: int) -> list[int]:
        count = -(-length // longest)
        return [start + length // cell * part // count * cell for part in range(count + 1)]

    return [
        intersection(window, Window(top, left, bottom - top, right - left))
        for top, bottom in pairwise(ends(whole.top, whole.height, most[0]))
        for left, right in pairwise(ends(whole.left, whole.width, most[1]))
    ]
