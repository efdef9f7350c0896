"""Each leaf's log odds of being in the thing that a photo's clicks ask for.

Every click votes for the leaves that seem to belong with it, and Grady's random walker (TPAMI 2006)
says which clicks shield a leaf from which. Each term can only rise with a further click inside and
only fall with one outside, and no term's weight is negative. So the odds do the same.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from huecut.regions.edges.classifier import EdgeClassifier
from huecut.regions.selection.cues import CLICK_CUES

FITTED_PATH = Path(__file__).with_name("fitted.json")
SIDES = "inside", "outside"
TERMS = "votes inside", "votes outside", "walks that end inside", "walks that do not"
FEWEST_WALKS = 0.003
GRIP_RANGE = -12, 6


class Click(NamedTuple):
    side: int  # in `SIDES`
    leaf: int
    visits: np.ndarray  # (leaves,) from `Cues.visits`
    votes: np.ndarray  # (leaves,) logarithms
    grip: float  # the conductance from its leaf to the end of a walk


class Fitted(NamedTuple):
    """tools/fit_selection.py writes these."""

    votes: tuple[EdgeClassifier, ...]  # for each side, from the `CUES`
    grips: np.ndarray  # (2, k + 1) for each side, the weights of the `CLICK_CUES` and of 1
    weights: np.ndarray  # of the `TERMS`

    def click(self, side: int, leaf: int, visits: np.ndarray, cues: np.ndarray) -> Click:
        grip = np.exp(np.clip(self.grips[side] @ [*cues[0, -len(CLICK_CUES) :], 1], *GRIP_RANGE))
        return Click(side, leaf, visits, self.votes[side](cues), grip)


@cache
def fitted() -> Fitted:
    stored = json.loads(FITTED_PATH.read_text(encoding="utf-8"))
    return Fitted(
        tuple(EdgeClassifier.of(**stored[f"vote {side}"]) for side in SIDES),
        np.array([[stored[f"grip {side}"][name] for name in (*CLICK_CUES, "1")] for side in SIDES]),
        np.array([stored["weights"][name] for name in TERMS]),
    )


def terms(clicks: Iterable[Click]) -> np.ndarray:
    """(TERMS, leaves) of clicks of which at least one is inside."""
    votes: list[np.ndarray | float] = [-np.inf, 0.0]  # All else is one vote outside.
    grips: dict[int, np.ndarray] = {}
    visits = {}
    for click in clicks:
        votes[click.side] = np.logaddexp(votes[click.side], click.votes, dtype=float)
        grips.setdefault(click.leaf, np.zeros(2))[click.side] += click.grip
        visits[click.leaf] = click.visits
    green, (inside, outside) = np.array([*visits.values()]), np.transpose([*grips.values()])
    system = green[:, [*visits]] + np.diag(1 / (inside + outside))
    currents = np.linalg.solve(system, inside / (inside + outside))
    chances = np.einsum("c,cl->l", currents, green).clip(0, 1)
    walks = np.log(chances + FEWEST_WALKS), -np.log(1 - chances + FEWEST_WALKS)
    return np.array(np.broadcast_arrays(votes[0], -votes[1], *walks))
