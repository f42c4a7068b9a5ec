"""Bodies for the tests, and what NumPy says of them.

A surface is an array [element, vertex, axis] of lines or triangles whose normals point to the gas.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Surface = NDArray[np.float64]


def surface_text(surface: Surface) -> str:
    count, dimension, _ = surface.shape
    points, numbers = np.unique(surface.reshape(-1, dimension), axis=0, return_inverse=True)
    noun = "lines" if dimension == 2 else "triangles"

    def rows(table: NDArray[Any]) -> str:
        return "".join(f"{n} {' '.join(map(repr, r))}\n" for n, r in enumerate(table.tolist(), 1))

    return (
        f"A body\n\n{len(points)} points\n{count} {noun}\n\nPoints\n\n{rows(points)}\n"
        f"{noun.title()}\n\n{rows(numbers.reshape(count, dimension) + 1)}"
    )


def inverted(surface: Surface) -> Surface:
    return surface[:, ::-1]


def loop(corners: ArrayLike) -> Surface:
    """Around a polygon whose corners run anticlockwise."""
    points = np.asarray(corners, dtype=float)
    return np.stack([np.roll(points, -1, axis=0), points], axis=1)


def voxels(solid: NDArray[np.bool_], planes: list[NDArray[np.float64]]) -> Surface:
    """Around the solid blocks of a lattice, which must not touch at only an edge or a corner."""
    dimension, padded = solid.ndim, np.pad(solid, 1).astype(int)
    steps, elements = np.eye(dimension, dtype=int), []
    for axis in range(dimension):
        rise = np.diff(padded, axis=axis)
        u, v = steps[(axis + 1) % dimension], steps[(axis + 2) % dimension]
        for place in np.argwhere(rise):
            o = place - 1 + steps[axis]
            if dimension == 2:
                face = [[o + u, o] if axis == 0 else [o, o + u]]
            else:
                face = [[o, o + u, o + u + v], [o, o + u + v, o + v]]
            elements += [e if rise[tuple(place)] < 0 else e[::-1] for e in face]
    index = np.array(elements)
    return np.stack([planes[axis][index[..., axis]] for axis in range(dimension)], axis=-1)


def cuboid(lo: ArrayLike, hi: ArrayLike) -> Surface:
    planes = np.array([lo, hi], dtype=float).T
    return voxels(np.ones((1,) * len(planes), dtype=bool), list(planes))


def ball(dimension: int, halvings: int) -> Surface:
    """A square or an octahedron, whose edges are halved and pushed out to the unit sphere."""
    if dimension == 2:
        angles = np.linspace(0, 2 * np.pi, 4 << halvings, endpoint=False)
        return loop(np.stack([np.cos(angles), np.sin(angles)], axis=1).round(15))
    signs = itertools.product([1.0, -1.0], repeat=3)
    surface = np.array([np.diag(s)[:: int(np.prod(s))] for s in signs])
    for _ in range(halvings):
        middles = surface + np.roll(surface, -1, axis=1)
        middles /= np.linalg.norm(middles, axis=2, keepdims=True)
        tips = np.stack([surface, middles, np.roll(middles, 1, axis=1)], axis=2)
        surface = np.concatenate([middles, tips.reshape(-1, 3, 3)])
    return surface + 0.0


def mapped(surface: Surface, move: Any) -> Surface:
    """`move` takes and gives the distinct vertices, so those that are shared stay so."""
    flat = surface.reshape(-1, surface.shape[2]) + 0.0
    points, numbers = np.unique(flat, axis=0, return_inverse=True)
    return np.asarray(move(points))[numbers.ravel()].reshape(surface.shape)


def cones(surface: Surface, apex: ArrayLike) -> NDArray[np.float64]:
    """The signed volume between each element and a point."""
    return np.asarray(np.linalg.det(surface - apex) / (-2 if surface.shape[1] == 2 else 6))


def volume_within(surface: Surface, lo: ArrayLike, hi: ArrayLike) -> float:
    """Of the part of closed bodies that is in a box; negative for a cavity.

    It is the flux of the field that points along x, and there grows from 0 to the box's length
    within the box's shadow.
    """
    lo, hi = np.asarray(lo, dtype=float), np.asarray(hi, dtype=float)
    dimension, total = len(lo), 0.0

    def above(corners: list[Any], axis: int, sign: int, level: float) -> list[Any]:
        kept = []
        for a, b in zip(corners, corners[1:] + corners[:1], strict=True):
            first, second = sign * (a[axis] - level), sign * (b[axis] - level)
            if first >= 0:
                kept.append(a)
            if first * second < 0:
                kept.append(a + (b - a) * (first / (first - second)))
        return kept

    for element in surface:
        corners = list(element)
        if dimension == 2:
            corners = [np.append(element[n], z) for n, z in ((0, 0), (0, 1), (1, 1), (1, 0))]
        for axis in range(1, dimension):
            corners = above(above(corners, axis, 1, lo[axis]), axis, -1, hi[axis])
        for sign, level in ((1, lo[0]), (-1, hi[0])):
            part = above(corners, 0, 1, level)
            for b, c in itertools.pairwise(part[1:]):
                u, v = b - part[0], c - part[0]
                height = (part[0][0] + b[0] + c[0]) / 3 - level
                total += sign * height * (u[1] * v[2] - u[2] * v[1]) / 2
    return float(total)


def winding(surface: Surface, points: NDArray[np.float64]) -> NDArray[np.int64]:
    """How often closed bodies wrap each point, by the angles under which it sees their elements."""
    arms = np.moveaxis(surface[None] - points[:, None, None], (2, 3), (0, 1))
    if len(arms) == 2:
        a, b = arms
        angles = np.arctan2(b[0] * a[1] - b[1] * a[0], (a * b).sum(0))
    else:
        a, b, c = arms / np.linalg.norm(arms, axis=1, keepdims=True)
        triple = (a * np.cross(b - a, c - a, axis=0)).sum(0)
        angles = np.arctan2(triple, ((a + b) * (a + c)).sum(0))
    return np.asarray(np.rint(angles.sum(1) / (2 * np.pi)), dtype=np.int64)
