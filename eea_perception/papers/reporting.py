"""Lasting ids and uncertainty for the papers' models, which have neither of their own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..scene.geometry import Array, make_pose
from ..scene.observation import Group, TrackedPart
from ..scene.parts import Part

_UNKNOWN_TURN = 1.0  # square radians: neither paper follows a thing's orientation
_LEAST_SHARE = 0.1  # of a part's size: rivals may agree because they share ancestors or errors


def carry_ids(before: Mapping[int, Part], parts: Sequence[Part], ids: Iterator[int]) -> dict[int, Part]:
    """Each part takes the id of the nearest earlier one within its own length, closest pairs first."""
    pairs = sorted(
        (float(np.linalg.norm(part.position - old.position)), n, number)
        for n, part in enumerate(parts)
        for number, old in before.items()
    )
    taken: dict[int, int] = {}
    for distance, n, number in pairs:
        if distance < parts[n].size.max() and n not in taken and number not in taken.values():
            taken[n] = number
    return {taken[n] if n in taken else next(ids): part for n, part in enumerate(parts)}


def among_rivals(number: int, part: Part, rivals: Sequence[Sequence[Part]], visible: float) -> TrackedPart:
    """A part is as uncertain as other models, found by other searches, differ from it."""
    nearest = [
        min(rival, key=lambda p: np.linalg.norm(p.position - part.position)) for rival in rivals if rival
    ]
    offsets = np.reshape([other.position - part.position for other in nearest], (-1, 3))
    sizes = np.reshape([[2 * other.reach(axis) for axis in part.rotation.T] for other in nearest], (-1, 3))
    least, count = (_LEAST_SHARE * part.size.mean()) ** 2, 2 * max(len(nearest), 1)
    covariance = offsets.T @ offsets / count + least * np.eye(3)
    size_std = np.sqrt(((sizes - part.size) ** 2).sum(0) / count + least)
    return TrackedPart(
        number, part, np.sqrt(covariance.diagonal()), size_std, part.position, covariance, visible
    )


def group_of(
    number: int,
    target: str,
    parts: Sequence[TrackedPart],
    position: Array,
    covariance: Array,
    fit: float,
    revision: int,
) -> Group:
    whole = _UNKNOWN_TURN * np.eye(6)
    whole[:3, :3] = covariance
    return Group(
        number, target, tuple(parts), make_pose(position), whole, "seen", parts[0].visible, fit, revision
    )


def in_workspace(point: Array, box: Sequence[float]) -> bool:
    return not box or bool((point >= box[:3]).all() and (point <= box[3:]).all())
