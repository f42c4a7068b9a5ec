"""Writes the unit sphere and circle of inputs/sparta_scan, or finer ones, as surface files."""

import argparse
import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

Points = NDArray[np.float64]
Elements = NDArray[np.int64]


def circle(sides: int) -> tuple[Points, Elements]:
    """Clockwise, so that the gas is outside."""
    number = np.arange(sides)
    angle = -2 * np.pi * (number + 0.5) / sides
    points = np.column_stack([np.cos(angle), np.sin(angle)])
    return points, np.column_stack([number, (number + 1) % sides])


def _outward_hull(points: Points) -> Elements:
    triangles = np.sort(ConvexHull(points).simplices)
    inward = np.linalg.det(points[triangles]) < 0
    triangles[inward] = triangles[inward][:, [0, 2, 1]]
    return np.unique(triangles, axis=0).astype(np.int64)


def sphere(halvings: int) -> tuple[Points, Elements]:
    """An icosahedron whose edges are halved again and again, for triangles of nearly one size."""
    golden = (1 + math.sqrt(5)) / 2
    corners = itertools.product((-1, 1), (-golden, golden), range(3))
    points = np.array([np.roll([0, a, b], turn) for a, b, turn in corners]) / math.hypot(1, golden)
    for _ in range(halvings):
        edges = _outward_hull(points)[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        middles = points[edges[edges[:, 0] < edges[:, 1]]].sum(axis=1)
        points = np.vstack([points, middles / np.linalg.norm(middles, axis=1, keepdims=True)])
    return points, _outward_hull(points)


def surface_file(title: str, points: Points, elements: Elements) -> Iterator[str]:
    kind = "lines" if points.shape[1] == 2 else "triangles"
    yield f"# {title}\n\n{len(points)} points\n{len(elements)} {kind}\n\nPoints\n"
    for number, point in enumerate(points, 1):
        yield " ".join([str(number), *(f"{x:z.9g}" for x in point.round(9))])
    yield f"\n{kind.capitalize()}\n"
    for number, element in enumerate(elements + 1, 1):
        yield " ".join(map(str, [number, *element]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=["circle", "sphere"])
    parser.add_argument("size", type=int, help="N for N lines, or for 20 * 4^N triangles")
    args = parser.parse_args()
    make, sizes = (circle, range(3, 10**7 + 1)) if args.shape == "circle" else (sphere, range(10))
    if args.size not in sizes:
        parser.error(f"a {args.shape}'s size is from {sizes[0]} to {sizes[-1]}")
    title = f"A {args.shape} of radius 1, from scripts/make_bodies.py {args.shape} {args.size}"
    for line in surface_file(title, *make(args.size)):
        print(line)


if __name__ == "__main__":
    main()
