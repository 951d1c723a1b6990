"""Small linear algebra and rigid motion, for kernels and for the path that every frame takes.

There, a call to NumPy or LAPACK costs more than the work.
"""

from __future__ import annotations

import numpy as np

from ..compiled import kernel
from ..rendering.genes import AXES, CENTRE, Triple, cross, plus, triple, turned
from ..scene.geometry import Array


@kernel
def product(first: Array, second: Array) -> Array:
    """`first @ second`, over as many columns and rows as both have."""
    result = np.zeros((first.shape[0], second.shape[1]))
    for i in range(first.shape[0]):
        for k in range(min(first.shape[1], second.shape[0])):
            if first[i, k] != 0:
                for j in range(second.shape[1]):
                    result[i, j] += first[i, k] * second[k, j]
    return result


@kernel
def transposed(matrix: Array) -> Array:
    result = np.empty((matrix.shape[1], matrix.shape[0]))
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            result[j, i] = matrix[i, j]
    return result


@kernel
def carried(form: Array, basis: Array) -> Array:
    """`basis.T @ form @ basis`: a covariance or information in other coordinates."""
    return product(transposed(basis), product(form, basis))


@kernel
def eliminate(system: Array, unknowns: int) -> None:
    """Turn the first rows [A B] of a positive definite system into [I inverse(A) B], by Gauss-Jordan."""
    for i in range(unknowns):
        pivot = 1 / system[i, i]
        for j in range(i, system.shape[1]):
            system[i, j] *= pivot
        for row in range(unknowns):
            factor = system[row, i]
            if row != i and factor != 0:
                for j in range(i, system.shape[1]):
                    system[row, j] -= factor * system[i, j]


@kernel
def twist_to_step(gene: Array, pose: Array) -> Array:
    """(10, 7): the step of a placed part when its pose shifts, and turns about its origin.

    The last row and column carry the error along, as in the blocks of `scoring.linearise`.
    """
    matrix = np.zeros((10, 7))
    arm = plus(triple(gene, CENTRE), -1.0, (pose[0, 3], pose[1, 3], pose[2, 3]))
    for n in range(3):
        axis = triple(gene, AXES + 3 * n)
        lever = cross(arm, axis)
        for m in range(3):
            matrix[n, m], matrix[n, 3 + m], matrix[3 + n, 3 + m] = axis[m], lever[m], axis[m]
    matrix[9, 6] = 1
    return matrix


@kernel
def twisted(pose: Array, twist: Array) -> Array:
    """The pose, shifted by the first three numbers and turned about its origin by the next three."""
    result = pose.copy()
    for n in range(3):
        result[0, n], result[1, n], result[2, n] = turned(
            (pose[0, n], pose[1, n], pose[2, n]), triple(twist, 3)
        )
        result[n, 3] += twist[n]
    return result


@kernel
def twist_between(start: Array, end: Array) -> tuple[Triple, Triple]:
    """The shift and the turn that `twisted` would take, for turns well under a right angle."""
    turn = (0.0, 0.0, 0.0)
    for n in range(3):
        turn = plus(
            turn, 0.5, cross((start[0, n], start[1, n], start[2, n]), (end[0, n], end[1, n], end[2, n]))
        )
    return (end[0, 3] - start[0, 3], end[1, 3] - start[1, 3], end[2, 3] - start[2, 3]), turn
