"""The bake-off problems as dense matrices, from their definitions."""

import itertools
from functools import cache, reduce

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

Array = NDArray[np.float64]


def lobatto(count: int) -> tuple[Array, Array]:
    top = legendre.Legendre.basis(count - 1)
    points = np.concatenate([[-1], top.deriv().roots().real, [1]])
    return points, 2 / (count * (count - 1) * top(points) ** 2)


def kershaw(x: float, y: float, z: float, eps: float) -> list[float]:
    def right(s: float) -> float:
        return (2 - eps) * s if s <= 0.5 else 1 + eps * (s - 1)

    share = float(np.interp(6 * x, [0, 1, 2, 4, 5, 6], [0, 0, 1, 0, 1, 1]))
    return [x, *((1 - share) * (1 - right(1 - s)) + share * right(s) for s in (y, z))]


def shapes(order: int, points: Array) -> tuple[Array, Array]:
    """Values as (point, node), and slopes as (axis, point, node)."""
    modes = np.linalg.inv(legendre.legvander(lobatto(order + 1)[0], order))
    value = legendre.legval(points, modes).T
    slope = legendre.legval(points, legendre.legder(modes)).T
    slopes = [reduce(np.kron, [slope if a == d else value for a in range(3)]) for d in range(3)]
    return reduce(np.kron, [value] * 3), np.array(slopes)


def mapped(corners: Array, rule: tuple[Array, Array]) -> tuple[Array, Array, Array]:
    """The exact solution, the volume and the inverse Jacobian at each point."""
    value, slopes = shapes(1, rule[0])
    jacobian = (slopes @ corners).transpose(1, 2, 0)
    volume = reduce(np.kron, [rule[1]] * 3) * np.linalg.det(jacobian)
    return np.sin(np.pi * value @ corners).prod(axis=1), volume, np.linalg.inv(jacobian)


@cache
def solve(bp: int, order: int, size: tuple[int, int, int], eps: float) -> tuple[float, float]:
    """The L2 error and b'u."""
    ids = np.arange(np.prod(order * np.array(size) + 1)).reshape(order * np.array(size) + 1)
    elements = []
    for at in itertools.product(*map(range, size)):
        vertices = (np.array(at) + list(itertools.product((0, 1), repeat=3))) / size
        nodes = ids[tuple(slice(order * a, order * (a + 1) + 1) for a in at)].ravel()
        elements.append((nodes, np.array([kershaw(x, y, z, eps) for x, y, z in vertices])))

    rule = lobatto(order + 1) if bp > 4 else legendre.leggauss(order + 2)
    value, slopes = shapes(order, rule[0])
    matrix, load = np.zeros((ids.size, ids.size)), np.zeros(ids.size)
    for nodes, corners in elements:
        exact, volume, inverse = mapped(corners, rule)
        terms = np.einsum("qad,aqn->dqn", inverse, slopes) if bp > 2 else [value]
        matrix[np.ix_(nodes, nodes)] += sum(term.T * volume @ term for term in terms)
        load[nodes] += (3 * np.pi**2 if bp > 2 else 1) * exact * volume @ value
    free = (ids[1:-1, 1:-1, 1:-1] if bp > 2 else ids).ravel()
    u = np.zeros(ids.size)
    u[free] = np.linalg.solve(matrix[np.ix_(free, free)], load[free])

    fine = legendre.leggauss(order + 4)
    value, square = shapes(order, fine[0])[0], 0.0
    for nodes, corners in elements:
        exact, volume, _ = mapped(corners, fine)
        square += volume @ (value @ u[nodes] - exact) ** 2
    return float(np.sqrt(square)), float(load @ u)
