"""Seeded bodies in the positions that are hardest for a grid. Shapes are drawn in units of cells."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from apps.sparta_scan.tests.sparta_shapes import (
    Surface,
    ball,
    cones,
    cuboid,
    inverted,
    mapped,
    voxels,
)

CELLS = 6  # along each axis


def turned(random: Generator, surface: Surface) -> Surface:
    """About the middle of the box."""
    turn = np.linalg.qr(random.normal(size=surface.shape[1:]))[0]
    turn[0] *= np.sign(np.linalg.det(turn))
    return mapped(surface, lambda x: (x - CELLS / 2) @ turn + CELLS / 2)


def spikes(random: Generator, dimension: int, shortest: float = 0.3) -> Surface:
    """A star whose vertices are on the cells' faces, edges and corners, or halfway between."""
    step = random.choice([1, 0.5, 0.25])

    def draw(x: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.round(x * random.uniform(shortest, 2.4, (len(x), 1)) / step) * step

    while True:
        star = mapped(ball(dimension, int(random.integers(5 - dimension))), draw)
        if cones(star, 0).min() > 1e-6:
            return star + CELLS / 2


def simplex(random: Generator, dimension: int) -> Surface:
    """Between corners of cells."""
    while True:
        corners = random.integers(1, CELLS, (dimension + 1, dimension)).astype(float)
        faces = np.array(list(itertools.combinations(corners, dimension)))
        sizes = cones(faces, corners.mean(0))
        if abs(sizes).min() > 1e-6:
            return np.where(sizes[:, None, None] > 0, faces, inverted(faces))


def sliver(random: Generator, dimension: int) -> Surface:
    """A needle or a blade, with one vertex at a cell's corner."""
    body = simplex(random, dimension)
    squeeze = 10 ** -random.uniform(2, 6 if dimension == 3 else 9, dimension)
    squeeze[: 1 if random.random() < 0.3 else dimension - 1] = 0.5
    body = (body - body[0, 0]) * random.permutation(squeeze) + CELLS / 2
    return turned(random, body) if random.random() < 0.5 else body


def plates(random: Generator, dimension: int) -> Surface:
    """A thin one on, beside or across a face of cells, and others close to it."""
    thickness, axis = 10 ** -random.uniform(1, 9), random.integers(dimension)
    lo, hi = (random.choice(ends, dimension) for ends in ([1.5, 2, 2.3], [4.5, 4, 3.9]))
    first, stack = CELLS / 2 - thickness * random.choice([0, 0.5, 1]), []
    pitch = thickness + 10 ** -random.uniform(0.5, 2)
    for n in range(random.integers(1, 4)):
        lo[axis] = first + n * pitch
        hi[axis] = lo[axis] + thickness
        stack.append(cuboid(lo, hi))
    body = np.concatenate(stack)
    return turned(random, body) if random.random() < 0.5 else body


def grains(random: Generator, dimension: int) -> Surface:
    """Several within one cell, some of which touch its faces."""
    places = list(itertools.product([0.125, 0.5, 0.875], repeat=dimension))
    chosen = random.choice(places, random.integers(1, 6), replace=False)
    shapes = ball(dimension, 0), ball(dimension, 1), cuboid([-1] * dimension, [1] * dimension)
    sizes = [0.125, 0.1, 1e-4]
    return np.concatenate(
        [shapes[random.integers(3)] * random.choice(sizes) + place + 2 for place in chosen]
    )


def maze(random: Generator, dimension: int) -> Surface:
    """Blocks with pockets, holes and closed rooms, which split cells and lie in their faces."""
    blocks = 7 if dimension == 2 else 4
    solid = random.random((blocks,) * dimension) < 0.35
    solid.flat[0] = True
    before = 0
    while solid.sum() > before:
        before = solid.sum()
        for axes in itertools.combinations(range(dimension), 2):
            view = np.moveaxis(solid, axes, (0, 1))
            a, b, c, d = view[:-1, :-1], view[1:, :-1], view[1:, 1:], view[:-1, 1:]
            diagonal = (a == c) & (b == d) & (a != b)
            a |= diagonal
            b |= diagonal
    marks = [1.5, 2, 2.25, 2.5, 2.8, 3, 3.1, 3.5, 3.75, 4, 4.5]
    planes = [np.sort(random.choice(marks, blocks + 1, replace=False)) for _ in range(dimension)]
    body, shear = voxels(solid, planes), np.eye(dimension)
    shear[tuple(random.permutation(dimension)[:2])] = random.choice([0, 0.5, 1])
    if random.random() < 0.25:
        return turned(random, body)
    return mapped(body, lambda x: (x - CELLS / 2) @ shear + CELLS / 2)


def cavity(random: Generator, dimension: int) -> Surface:
    """The gas is inside, around an island."""
    island = ball(dimension, 1) * 0.2 + CELLS / 2
    return np.concatenate([inverted(spikes(random, dimension, 1.6)), island])


SHAPES = {s.__name__: s for s in (spikes, simplex, sliver, plates, grains, maze, cavity)}


class Scene(NamedTuple):
    surface: Surface
    lo: NDArray[np.float64]
    hi: NDArray[np.float64]
    is_cavity: bool
    is_clipped: bool
    is_periodic: bool  # along y


def scene(random: Generator, shape: str, dimension: int, allows_cracks: bool) -> Scene:
    """The shape in a box whose faces of cells are exact in binary, or are not.

    Vertices just off their places, or a sliver that rests on the box, can leave a crack in which
    emitted particles would be stuck.
    """
    body = SHAPES[shape](random, dimension)
    if allows_cracks and shape not in ("sliver", "plates") and random.random() < 0.4:
        size = 10 ** -random.uniform(9, 16)
        body = mapped(body, lambda x: x + size * random.integers(-1, 2, x.shape))
    axes = random.permutation(dimension)[: random.integers(1, dimension + 1)]
    place = random.choice(["free", "resting", "jutting"], p=[0.5, 0.15, 0.35])
    if shape == "sliver" and place == "resting" and not allows_cracks:
        place = "free"
    point = body[random.integers(len(body))].mean(0)
    for axis in axes if place != "free" else []:
        x, low = body[..., axis], random.random() < 0.5
        if place == "resting":
            x[...] = x - x.min() if low else x - x.max() + CELLS
        else:  # A point of an element comes into a cell at the box's face.
            x -= (
                np.ceil(point[axis] - 0.01) - 1
                if low
                else np.floor(point[axis] + 0.01) - (CELLS - 1)
            )
    is_clipped = bool(place == "jutting" or body.min() < 0 or body.max() > CELLS)
    is_periodic = bool(body[..., 1].min() > 0.1 and body[..., 1].max() < CELLS - 0.1)
    # Clipping drops an element that lies in a face of the box, which a periodic body would need.
    lies_in_face = (abs(abs(body[..., 1] - CELLS / 2) - CELLS / 2) < 1e-6).all(1).any()
    can_repeat = is_clipped and np.ptp(body[..., 1]) < CELLS - 0.1 and not lies_in_face
    if can_repeat and random.random() < 0.5:
        lap = CELLS * np.eye(dimension)[1]
        body, is_periodic = np.concatenate([body - lap, body, body + lap]), True
    if random.random() < 0.4:
        lo, length = np.zeros(dimension), np.full(dimension, float(CELLS))
    else:
        unit = 10.0 ** random.integers(-4, 2)
        lo = unit * random.choice([0, -0.35, 0.1, 7.3], dimension)
        length = unit * random.choice([0.7, 1, 1.3], dimension)
    hi = lo + length
    surface = np.where(body == CELLS, hi, lo + body * (hi - lo) / CELLS)
    return Scene(surface, lo, hi, shape == "cavity", is_clipped, is_periodic)
