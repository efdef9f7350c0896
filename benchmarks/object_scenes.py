"""Drawn scenes whose objects are known: ovals that touch, and leaves that must stay whole."""

import numpy as np
from scipy import ndimage


def oval(shape: tuple[int, int], x: float, y: float, long: float, short: float, turn: float):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    along = (columns - x) * np.cos(turn) + (rows - y) * np.sin(turn)
    across = (rows - y) * np.cos(turn) - (columns - x) * np.sin(turn)
    return (along / long) ** 2 + (across / short) ** 2 <= 1


def touching_ovals(
    seed: int,
    radii: tuple[float, float] = (8, 32),
    longest: float = 1,
    overlap: float = 0.3,
    count: int = 40,
    clump: int = 4,
    side: int = 640,
) -> np.ndarray:
    """(side, side) labels of about `count` ovals, in clumps of up to `clump`.

    Each is up to `longest` times as long as it is wide. It slides towards its clump until it
    touches, and then on by up to `overlap` of the smaller radius.
    """
    rng, labels, placed = np.random.default_rng(seed), np.zeros((side, side), np.int32), []
    members: list[tuple[float, float, float]] = []
    for _ in range(6 * count):
        if len(placed) == count:
            break
        radius, stretch = np.exp(rng.uniform(*np.log(radii))), rng.uniform(1, longest) ** 0.5
        reach = int(radius * stretch) + 2
        axes = radius * stretch, radius / stretch, rng.uniform(0, np.pi)
        stamp = oval((2 * reach + 1,) * 2, *reach + rng.uniform(-0.5, 0.5, 2), *axes)

        def under(x: float, y: float, reach: int = reach) -> np.ndarray:
            left, top = round(x) - reach, round(y) - reach
            return labels[max(0, top) : top + 2 * reach + 1, max(0, left) : left + 2 * reach + 1]

        def is_free(x: float, y: float, stamp: np.ndarray = stamp) -> bool:
            return under(x, y).shape == stamp.shape and not under(x, y)[stamp].any()

        if len(members) >= clump or rng.random() < 1 / clump:
            members = []
        x, y = rng.uniform(0, side, 2)
        if members:
            (x, y, other), angle = members[rng.integers(len(members))], rng.uniform(0, 2 * np.pi)
            dx, dy = np.cos(angle), np.sin(angle)
            free = (d for d in range(int(4 * radii[1])) if is_free(x + d * dx, y + d * dy))
            if (distance := next(free, None)) is None:
                continue
            distance -= 1 + rng.uniform(0, overlap) * min(other, axes[1])
            x, y = x + distance * dx, y + distance * dy
        elif not is_free(x, y):
            continue
        if under(x, y).shape == stamp.shape:
            placed.append(radius)
            members.append((x, y, axes[1]))
            under(x, y)[stamp & (under(x, y) == 0)] = len(placed)
    return labels


def leaf(seed: int, side: int = 240) -> np.ndarray:
    """(side, side) bool: by turns a long, a lobed, a palmate and an oak-like leaf."""
    rng = np.random.default_rng(seed)
    y, x = (np.mgrid[:side, :side] - side / 2) / (0.45 * side)
    turn = rng.uniform(0, 2 * np.pi)
    x, y = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    taper = np.sqrt(np.maximum(1 - x**2, 0))
    match seed % 4:
        case 0:
            waves = 1 + rng.uniform(0, 0.1) * np.sin(rng.uniform(6, 20) * x)
            mask = abs(y - rng.uniform(0, 0.4) * x**2) < rng.uniform(0.05, 0.2) * taper * waves
        case 1:
            depth, lobes = rng.uniform(0.15, 0.45), rng.integers(3, 8)
            mask = np.hypot(x, y) * (1 + depth) < 1 + depth * np.cos(lobes * np.arctan2(y, x))
        case 2:
            mask, width = np.hypot(x, y) < rng.uniform(0.2, 0.35), rng.uniform(0.11, 0.17)
            for angle in np.linspace(-1, 1, rng.choice([3, 5])) * rng.uniform(1.2, 2.2):
                along = x * np.cos(angle) + y * np.sin(angle)
                across = y * np.cos(angle) - x * np.sin(angle)
                mask |= ((along - 0.45) / 0.5) ** 2 + (across / width) ** 2 < 1
        case _:
            lobes = np.cos(rng.uniform(9, 15) * x + rng.uniform(0, 3) * (y > 0))
            mask = abs(y) < 0.35 * taper * (1 + rng.uniform(0.15, 0.35) * lobes)
    parts = ndimage.label(mask, np.ones((3, 3)))[0]
    return parts == np.bincount(parts[mask]).argmax()
