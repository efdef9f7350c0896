"""Fit the constants of `select` on BSDS500's 200 training images, and write its fitted.json.

    python -m tools.fit_selection DATA            # the folder that holds bsds500/
    python -m tools.fit_selection DATA --hold-out # fit on half, score on the rest, write nothing

A simulated user clicks on what is still wrong, and gradient descent raises a soft IoU after each
click. Where the user clicks depends on the constants, so the two alternate.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit
from skimage.measure import label

import huecut
from huecut.regions.hierarchy.tree import Hierarchy
from huecut.regions.selection import odds
from huecut.regions.selection.clicks import chosen_leaves
from huecut.regions.selection.cues import CLICK_CUES, CUES, Cues
from tools.edge_regression import DIGITS, as_classifier, as_json, held, usual_range, whitening
from tools.region_views import Annotated, training_photos, view_makers

CLICKS, LEAVES = 10, 200  # of each session that is learnt from
# The views that each round clicks on, and how many things in each.
ROUNDS = (
    {"as it is": 3},
    {"as it is": 4, "cropped": 3, "half size": 1, "collage": 1},
    {"as it is": 4, "compressed": 3, "smaller": 2, "grey": 1, "collage": 1},
)
CARELESS = 0.3  # the share of sessions whose clicks go only roughly to the deepest place
STEPS, BATCH, RATE, PENALTY = 2000, 16, 0.03, 0.01
SO_FAR = np.tri(CLICKS, dtype=np.float32)  # which clicks have been made after each


class Session(NamedTuple):
    """The clicks on one thing, and a weighted sample of leaves. Sessions stack along a new axis."""

    sides: np.ndarray  # (CLICKS,)
    cues: np.ndarray  # (CLICKS, LEAVES, CUES)
    visits: np.ndarray  # (CLICKS, LEAVES)
    green: np.ndarray  # (CLICKS, CLICKS) the visits among the clicks
    wanted: np.ndarray  # (LEAVES,) the share of each that is in the thing
    areas: np.ndarray  # (LEAVES,) that each stands for
    overlaps: np.ndarray  # (CLICKS,) the IoU after each click


def things(truths: list[np.ndarray], count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Segments drawn by their size, and far more often if they keep clear of the rim."""
    for index in rng.permutation(count * len(truths))[:count] % len(truths):
        segments = label(truths[index] + 1, connectivity=1)[::2, ::2]
        areas = np.bincount(segments.ravel()) / segments.size
        rim = np.append(segments[[0, -1]], segments[:, [0, -1]])
        is_inner = np.bincount(rim, minlength=len(areas)) < len(rim) / 10
        chances = np.minimum(areas, 0.2) ** 2 * np.where(is_inner, 1, 0.03)
        yield segments == rng.choice(len(areas), p=chances / chances.sum())


def clicked(
    tree: Hierarchy, cues: Cues, thing: np.ndarray, model: odds.Fitted, rng: np.random.Generator
) -> Session:
    """`thing` is a mask of every other row and column."""
    leaves = tree.leaf_image()[::2, ::2].astype(np.intp) - 1
    areas = np.bincount(leaves.ravel(), minlength=tree.most)
    wanted = np.bincount(leaves[thing], minlength=tree.most) / np.maximum(areas, 1)
    mask, free, care = np.zeros_like(thing), np.ones_like(thing), rng.random() > CARELESS
    clicks, seen, overlaps, doubts = [], [], [], np.zeros(tree.most)
    for _ in range(CLICKS):
        wrong = (np.pad(free & w, 1).view(np.uint8) for w in (thing & ~mask, mask & ~thing))
        depths = np.array([cv2.distanceTransform(w, cv2.DIST_L2, 5)[1:-1, 1:-1] for w in wrong])
        depths = depths if depths.any() else np.array([thing, ~thing])
        places = np.flatnonzero(depths >= depths.max() * (1 if care else 0.5))
        side, y, x = np.unravel_index(rng.choice(places), depths.shape)
        visits = cues.visits(leaf := int(leaves[y, x]))
        seen.append(cues.of(2 * np.array([x, y]), leaf, visits))
        clicks.append(model.click(int(side), leaf, visits, seen[-1]))
        sides, made = np.array([click[:2] for click in clicks]).T
        log_odds = model.weights @ odds.terms(clicks)
        mask = chosen_leaves(tree, log_odds, made[sides == 0], made[sides == 1])[leaves]
        free &= leaves != leaf
        overlaps.append((mask & thing).sum() / (mask | thing).sum())
        doubts = np.maximum(doubts, abs(expit(log_odds) - wanted))
    stakes = doubts + 0.03 + 0.1 * wanted
    ends = np.cumsum(areas * stakes)
    drawn = np.searchsorted(ends, (np.arange(LEAVES) + rng.random()) * ends[-1] / LEAVES)
    visits = np.array([click.visits for click in clicks])
    sample = np.array(seen)[:, drawn], visits[:, drawn], visits[:, made], wanted[drawn]
    return Session(sides, *sample, 1 / stakes[drawn], np.array(overlaps))


def sessions_on(
    photos: list[Annotated], views: dict[str, int], model: odds.Fitted, rng: np.random.Generator
) -> list[Session]:
    sessions, makers = [], view_makers(photos)
    for kind, count in views.items():
        for rgb, truths in map(makers[kind], photos):
            if (tree := huecut.segment(rgb).hierarchy).evidence is not None:
                cues = Cues(tree, tree.evidence)
                sessions += [clicked(tree, cues, t, model, rng) for t in things(truths, count, rng)]
    return sessions


def slopes(
    batch: Session, own: np.ndarray, forms: np.ndarray, grips: np.ndarray, weights: np.ndarray
) -> list[np.ndarray]:
    """Of the mean soft IoU, by the last three. This follows `odds.terms` after every click."""
    sides, points, visits, green = batch[:4]
    wanted, areas = batch.wanted[:, None], batch.areas[:, None]
    is_inside = (sides == 0)[..., None]
    votes = np.exp(np.einsum("sclk,sclk->scl", points @ forms[sides], points).clip(-30, 30))
    inside, outside = SO_FAR @ (votes * is_inside), 1 + SO_FAR @ (votes * ~is_inside)
    resistances = np.exp(-(own * grips[sides]).sum(axis=2).clip(*odds.GRIP_RANGE))
    diagonals = resistances[:, None] + 1e12 * (1 - SO_FAR)
    inverses = np.linalg.inv(green[:, None] + diagonals[..., None] * np.eye(CLICKS))
    currents = (inverses @ is_inside[:, None])[..., 0]
    chances = (currents @ visits).clip(0, 1)
    ends, others = chances + odds.FEWEST_WALKS, 1 - chances + odds.FEWEST_WALKS
    terms = np.log([inside, 1 / outside, ends, 1 / others])
    chosen = expit(np.tensordot(weights, terms, 1))
    shared = (areas * chosen * wanted).sum(axis=2, keepdims=True)
    union = (areas * (chosen + wanted - chosen * wanted)).sum(axis=2, keepdims=True)

    by_odds = chosen * (1 - chosen) * areas * (wanted - (1 - wanted) * shared / union) / union
    by_odds /= sides.size
    by_sums = (
        SO_FAR.T @ (weights[0] * by_odds / inside),
        SO_FAR.T @ (-weights[1] * by_odds / outside),
    )
    by_votes = (votes * np.where(is_inside, *by_sums)).astype(np.float32)
    by_form = (points * by_votes[..., None]).mT @ points
    by_currents = (by_odds * (weights[2] / ends + weights[3] / others)) @ visits.mT
    by_grip = ((inverses @ by_currents[..., None])[..., 0] * currents).sum(axis=1) * resistances
    by_side = (
        np.array([each[sides == side].sum(axis=0) for side in (0, 1)])
        for each in (by_form, own * by_grip[..., None])
    )
    return [*by_side, np.tensordot(terms, by_odds, 3)]


def fit(sessions: list[Session], rng: np.random.Generator) -> odds.Fitted:
    """By Adam, in whitened axes and with a ridge on the votes."""
    sample = np.vstack([session.cues[:, ::10].reshape(-1, len(CUES)) for session in sessions])
    low, high = usual_range(sample)
    even = np.full(len(sample), 1 / len(sample), np.float32)
    basis = whitening(held(sample, low, high), even)
    own_basis = whitening(sample[:, -len(CLICK_CUES) :], even)
    forms, grips = np.zeros((2, *basis.shape), np.float32), np.zeros((2, len(own_basis)))
    values = [forms, grips, weights := np.ones(len(odds.TERMS))]
    ridge = np.full(basis.shape, PENALTY)
    ridge[0] = ridge[:, 0] = PENALTY / 10
    moments = [np.zeros((2, *value.shape)) for value in values]
    for step in range(1, STEPS + 1):
        drawn = (sessions[index] for index in rng.choice(len(sessions), BATCH))
        batch = Session(*map(np.array, zip(*drawn, strict=True)))
        own = batch.cues[:, :, 0, -len(CLICK_CUES) :] @ own_basis[1:] + own_basis[0]
        batch = batch._replace(cues=held(batch.cues, low, high) @ basis[1:] + basis[0])
        found = slopes(batch, own, *values)
        found[0] -= ridge * forms
        rate = RATE * min(1, step / 30) * (1 - step / STEPS)
        for value, slope, (mean, square) in zip(values, found, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            pace = rate / 6 if value is forms else rate
            value += pace * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        weights.clip(0.01, 2, out=weights)
    votes = tuple(as_classifier(CUES, low, high, basis @ form @ basis.T) for form in forms)
    return odds.Fitted(votes, np.roll(grips @ own_basis.T, -1, axis=1), weights)


def plain_walker() -> odds.Fitted:
    zeros = np.zeros(len(CUES), np.float32)
    silent = as_classifier(CUES, zeros, zeros, np.zeros((len(CUES) + 1,) * 2))
    return odds.Fitted((silent,) * 2, np.zeros((2, len(CLICK_CUES) + 1)), np.array([0, 0, 1, 1]))


def write(model: odds.Fitted) -> None:
    def named(names: tuple[str, ...], values: np.ndarray) -> str:
        return json.dumps(dict(zip(names, values.round(DIGITS).tolist(), strict=True)))

    entries = [f'"weights":{named(odds.TERMS, model.weights)}']
    for side, vote, grip in zip(odds.SIDES, model.votes, model.grips, strict=True):
        entries += [f'"grip {side}":{named((*CLICK_CUES, "1"), grip)}']
        entries += [f'"vote {side}":{as_json(vote)}']
    text = '{"fitted_on":"the 200 training images of BSDS500",\n' + ",\n".join(entries) + "}\n"
    odds.FITTED_PATH.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--hold-out", action="store_true")
    arguments = parser.parse_args()
    if not (photos := training_photos(arguments.data)):
        parser.error(f"{arguments.data} has no bsds500/images/train/*.jpg")
    rng, model, sessions = np.random.default_rng(0), plain_walker(), []
    for index, views in enumerate(ROUNDS):
        new = sessions_on(photos[:: 1 + arguments.hold_out], views, model, rng)
        sessions = sessions + new if index > 1 else new  # The plain walker's clicks are unlike.
        model = fit(sessions, rng)
    if arguments.hold_out:
        scored = sessions_on(photos[1::2], {"as it is": 5}, model, rng)
        print("IoU by clicks:", np.mean([each.overlaps for each in scored], axis=0).round(3))
    else:
        write(model)


if __name__ == "__main__":
    main()
