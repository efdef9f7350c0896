"""Lloyd's k-means, exact, which looks only at the points near a border between clusters.

Each step finds the centroids that could own some part of each box (Kanungo and others, 2002).
Where there are several, the box's points are scored against those in single precision, and a
point that this leaves in any doubt is measured again as `NearestCentroid` would.
"""

import numpy as np

from huecut.clustering.kmeans.boxes import BOX_SIZE, Boxes
from huecut.clustering.kmeans.nearest import MANY_CENTROIDS, NearestCentroid
from huecut.runtime.jit import fast_kernel, frozen, kernel

_MOST_STEPS = 10_000  # Only rounding could keep Lloyd's iteration going for ever.
_BATCH = 128  # Boxes whose candidates are found together.
_UNIT = 2.0**29  # Scores are scaled to lie within twice this, and so fit an int32.
_LOSER = 3 * _UNIT
_ROUNDING = 256  # The most that one term's float32 rounding puts between two scores.
_FEW_AXES = 5  # With more, a box is so wide that it rules out few centroids.
_SET_BITS = 63  # With more clusters than this, a box cannot remember its candidates.


def lloyd(
    points: np.ndarray, weights: np.ndarray, boxes: Boxes, seeds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Move `seeds` (k, D) until no label changes.

    Returns the centroids of the clusters that are not empty, and the points' int32 labels.
    """
    centroids = seeds.astype(np.float64, order="C")
    k, dimensions = centroids.shape
    if k > MANY_CENTROIDS and dimensions > _FEW_AXES:
        return _lloyd_by_tree(points, weights, centroids)
    labels, found = np.empty(boxes.places[-1], np.int32), np.empty(len(weights), np.int32)
    flags = np.zeros(BOX_SIZE, np.uint8)
    _iterate(
        (frozen(points), frozen(weights)),
        tuple(boxes),
        (centroids, np.zeros((k, 2 + dimensions)), labels, np.empty(len(boxes.ranks), np.int64)),
        (np.empty((k, _BATCH)), np.empty((k, _BATCH)), np.empty((dimensions + 1, _BATCH))),
        (np.empty(_BATCH, np.int64), np.zeros(k + 4, np.int32), np.empty(2 * BOX_SIZE, np.uint32)),
        (np.zeros((dimensions + 3, 4), np.float32), np.zeros(4 * BOX_SIZE, np.float32)),
        (np.empty(2 * BOX_SIZE, np.int32), flags, flags.view(np.uint64)),
        np.empty((len(weights), 3), np.uint32),
        (1 << k.bit_length()) - 1,
    )
    alive = np.isfinite(centroids[:, 0])
    ranks = np.maximum(np.cumsum(alive) - 1, 0)
    _unsort(boxes.members, boxes.starts, boxes.places, labels, ranks, found)
    return centroids[alive], found


def _lloyd_by_tree(
    points: np.ndarray, weights: np.ndarray, centroids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The textbook iteration, in which `NearestCentroid`'s tree does the ruling out."""
    labels, moments = np.empty(0, np.int32), weights * points
    for _ in range(_MOST_STEPS):
        nearest = NearestCentroid(centroids).predict(points)
        if np.array_equal(nearest, labels):
            break
        labels = np.unique(nearest, return_inverse=True)[1].astype(np.int32)
        sums = np.column_stack([np.bincount(labels, row) for row in moments])
        centroids = sums / np.bincount(labels, weights)[:, None]
    return centroids, labels


@fast_kernel
def _screen(
    middles: np.ndarray,
    halves: np.ndarray,
    first: int,
    size: int,
    centroids: np.ndarray,
    screen: tuple,
    nearest: np.ndarray,
) -> None:
    """For `size` boxes, the centroid nearest to the middle, and how the others compare.

    `excess` is how much greater a centroid's squared distance from the middle is, and `reach` the
    most that this can change within the box, with room for rounding.
    """
    excess, reach, anchors = screen
    last = len(middles)
    for i in range(size):
        anchors[last, i], nearest[i] = np.inf, 0
    for cluster in range(len(centroids)):
        for i in range(size):
            excess[cluster, i] = 0.0
        for axis in range(len(middles)):
            at = centroids[cluster, axis]
            for i in range(size):
                gap = middles[axis, np.uint64(first + i)] - at
                excess[cluster, i] += gap * gap
        for i in range(size):
            square, least = excess[cluster, i], anchors[last, i]
            nearest[i] = max(nearest[i], cluster * (square < least))
            anchors[last, i] = min(square, least)
    for axis in range(len(middles)):
        for i in range(size):
            anchors[axis, i] = centroids[np.uint64(nearest[i]), axis]
    for cluster in range(len(centroids)):
        for i in range(size):
            reach[cluster, i] = 1e-6 * excess[cluster, i] + 1e-290
            excess[cluster, i] -= anchors[last, i]
        for axis in range(len(middles)):
            at = centroids[cluster, axis]
            for i in range(size):
                half = halves[axis, np.uint64(first + i)]
                reach[cluster, i] += 2 * half * abs(anchors[axis, i] - at)


@fast_kernel
def _score(
    offsets: np.ndarray,
    start: int,
    padded: int,
    rank: int,
    planes: np.ndarray,
    four: tuple,
    mask: int,
    is_first: bool,
    partial: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Fold four candidates into each point's two least keys: a score, with a cluster in `mask`.

    A candidate's column of `planes` is its score at the middle, then its slope along each row.
    """
    floor, kept = np.int32(2**31 - 1 if is_first else -(2**31)), np.int32(~mask)
    for row in range(3, rank):
        zs, carry = np.uint64(start + row * padded), np.float32(row > 3)
        for lane in range(4):
            slope = planes[1 + row, lane]
            for i in range(padded):
                at = np.uint64(lane * BOX_SIZE + i)
                partial[at] = carry * partial[at] + slope * offsets[zs + np.uint64(i)]
    xs, carry = np.uint64(start), np.float32(rank > 3)
    ys, zs = xs + np.uint64(padded * (rank > 1)), xs + np.uint64(2 * padded * (rank > 2))
    base = planes[0, 0], planes[0, 1], planes[0, 2], planes[0, 3]
    by_x = planes[1, 0], planes[1, 1], planes[1, 2], planes[1, 3]
    by_y = planes[2, 0], planes[2, 1], planes[2, 2], planes[2, 3]
    by_z = planes[3, 0], planes[3, 1], planes[3, 2], planes[3, 3]
    for i in range(padded):
        u = np.uint64(i)
        x, y, z = offsets[xs + u], offsets[ys + u], offsets[zs + u]
        best, second = max(keys[i], floor), max(keys[BOX_SIZE + i], floor)
        for lane in range(4):
            score = base[lane] + carry * partial[lane * BOX_SIZE + i]
            score = score + by_x[lane] * x + by_y[lane] * y + by_z[lane] * z
            key = np.int32(np.int32(score) & kept | four[lane])
            best, second = min(best, key), min(second, max(best, key))
        keys[i], keys[BOX_SIZE + i] = best, second


@kernel
def _suspects(
    keys: np.ndarray,
    labels: np.ndarray,
    place: int,
    padded: int,
    mask: int,
    doubt: int,
    flags: np.ndarray,
    words: np.ndarray,
    suspects: np.ndarray,
) -> int:
    """List a box's points that change label or are in doubt. `words` is a view of `flags`."""
    for i in range(padded):
        changes = np.int32(keys[i] & mask) != labels[np.uint64(place + i)]
        flags[i] = changes | (np.int32(keys[i] + doubt) > keys[BOX_SIZE + i])
    flagged = listed = 0
    for word in range(padded >> 3):  # Neither loop branches on a flag, which is unpredictable.
        suspects[np.uint64(BOX_SIZE + flagged)] = 8 * word
        flagged += words[word] != 0
    for word in range(flagged):
        first = suspects[BOX_SIZE + word]
        for i in range(8):
            suspects[np.uint64(listed)] = first + i
            listed += flags[np.uint64(first + i)]
    return listed


@kernel
def _measure(
    points: np.ndarray, point: int, centroids: np.ndarray, rivals: np.ndarray, count: int
) -> int:
    """The nearest of the first `count` rivals, in double precision."""
    least, nearest = np.inf, rivals[0]
    for rival in range(count):
        square = 0.0
        for axis in range(len(points)):
            gap = points[axis, point] - centroids[rivals[rival], axis]
            square += gap * gap
        if square < least:
            least, nearest = square, rivals[rival]
    return nearest


@kernel
def _move_to_means(
    points: np.ndarray,
    weights: np.ndarray,
    moves: np.ndarray,
    sums: np.ndarray,
    centroids: np.ndarray,
) -> int:
    """Book each (point, old, new) of `moves`. Returns the clusters that they touch, as bits."""
    touched = 0
    for move in range(len(moves)):
        point, old, new = moves[move, 0], moves[move, 1], moves[move, 2]
        touched |= 1 << (old & _SET_BITS) | 1 << (new & _SET_BITS)
        weight = weights[point]
        sums[old, 0] -= 1
        sums[new, 0] += 1
        sums[old, 1] -= weight
        sums[new, 1] += weight
        for axis in range(len(points)):
            moment = weight * points[axis, point]
            sums[old, 2 + axis] -= moment
            sums[new, 2 + axis] += moment
    for cluster in range(len(centroids)):
        alive = sums[cluster, 0] > 0 and sums[cluster, 1] > 0
        for axis in range(len(points)):
            mean = sums[cluster, 2 + axis] / sums[cluster, 1]
            centroids[cluster, axis] = mean if alive else np.inf  # Empty for good.
    return touched


@kernel
def _iterate(
    data: tuple,
    boxes: tuple,
    state: tuple,
    screen: tuple,
    lists: tuple,
    scoring: tuple,
    verdicts: tuple,
    moves: np.ndarray,
    mask: int,
) -> None:
    """A box starts whole in its middle's cluster. From then on, only moves change the `sums`."""
    points, weights = data
    members, starts, places, middles, halves, box_sums, ranks, varying, offsets = boxes
    centroids, sums, labels, last_rivals = state
    excess, reach, anchors = screen
    nearest, rivals, suspects = lists
    planes, partial = scoring
    keys, flags, words = verdicts
    touched = -1
    for step in range(_MOST_STEPS):
        moved = 0
        for box in range(len(ranks)):
            slot, place, padded = box % _BATCH, places[box], places[box + 1] - places[box]
            if slot == 0:
                batch = min(_BATCH, len(ranks) - box)
                _screen(middles, halves, box, batch, centroids, screen, nearest)
            if step == 0:
                owner = nearest[slot]
                last_rivals[box] = 1 << (owner & _SET_BITS)
                for i in range(padded):
                    labels[np.uint64(place + i)] = owner
                for column in range(sums.shape[1]):
                    sums[owner, column] += box_sums[box, column]

            count = as_bits = 0
            for cluster in range(len(centroids)):
                is_rival = excess[cluster, slot] < reach[cluster, slot]
                rivals[np.uint64(count)] = cluster
                count += is_rival
                as_bits |= int(is_rival) << (cluster & _SET_BITS)
            is_same = as_bits == last_rivals[box] and len(centroids) <= _SET_BITS
            if count == 0 or (is_same and (count == 1 or not as_bits & touched)):
                continue
            last_rivals[box], widest, rank = as_bits, 0.0, ranks[box]

            for rival in range(count):
                widest = max(widest, reach[np.uint32(rivals[rival]), slot])
            scale, start = _UNIT / widest, place * len(points)
            for at in range(0, count, 4):
                for lane in range(4):
                    is_real = at + lane < count
                    other = np.uint32(rivals[at + lane if is_real else 0])
                    planes[0, lane] = excess[other, slot] * scale if is_real else _LOSER
                    planes[2, lane] = planes[3, lane] = 0
                    for row in range(rank):
                        axis = np.uint64(varying[box, row])
                        apart = anchors[axis, slot] - centroids[other, axis]
                        planes[1 + row, lane] = 2 * halves[axis, box] * apart * scale * is_real
                four = rivals[at], rivals[at + 1], rivals[at + 2], rivals[at + 3]
                _score(offsets, start, padded, rank, planes, four, mask, at == 0, partial, keys)

            doubt = _ROUNDING * (rank + 3) + 2 * mask
            listed = _suspects(keys, labels, place, padded, mask, doubt, flags, words, suspects)
            for entry in range(listed):
                i = suspects[entry]
                old, new = labels[np.uint64(place + i)], keys[i] & mask
                if starts[box] + i < starts[box + 1]:  # The rest is padding.
                    point = members[np.uint64(starts[box] + i)]
                    if keys[i] + doubt > keys[np.uint64(BOX_SIZE + i)]:
                        new = _measure(points, point, centroids, rivals, count)
                    moves[moved, 0], moves[moved, 1], moves[moved, 2] = point, old, new
                    moved += old != new
                labels[np.uint64(place + i)] = new
        if step == _MOST_STEPS - 1 or (step and not moved):
            break
        touched = _move_to_means(points, weights, moves[:moved], sums, centroids)
        touched = touched if step else -1  # Every seed has just moved to its mean.


@kernel
def _unsort(
    members: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    labels: np.ndarray,
    ranks: np.ndarray,
    found: np.ndarray,
) -> None:
    for box in range(len(starts) - 1):
        chosen, theirs = members[starts[box] : starts[box + 1]], labels[places[box] :]
        for i in range(len(chosen)):
            found[chosen[i]] = ranks[np.uint32(theirs[i])]
