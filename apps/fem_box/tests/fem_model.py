"""The older problems in NumPy, sharing nothing with the program.

miniFE's system on a uniform mesh comes from Kronecker products, and any problem on any mesh from
dense element matrices.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np
from fem_ceed_model import kershaw, shapes
from numpy.polynomial import legendre
from numpy.typing import NDArray
from scipy import sparse

Vector = NDArray[np.float64]

STIFFNESS = {
    1: np.array([[1, -1], [-1, 1]]) / 1,
    2: np.array([[7, -8, 1], [-8, 16, -8], [1, -8, 7]]) / 3,
}
MASS = {
    1: np.array([[2, 1], [1, 2]]) / 6,
    2: np.array([[4, 2, -1], [2, 16, 2], [-1, 2, 4]]) / 30,
}


def along_axis(element: Vector, count: int) -> sparse.csr_matrix:
    order = len(element) - 1
    matrix = np.zeros((order * count + 1,) * 2)
    for first in range(0, order * count, order):
        matrix[first : first + order + 1, first : first + order + 1] += element
    return sparse.csr_matrix(matrix)


def minife_system(size: tuple[int, int, int], order: int = 1) -> tuple[sparse.csr_matrix, Vector]:
    kx, ky, kz = (along_axis(STIFFNESS[order] * n, n) for n in size)
    mx, my, mz = (along_axis(MASS[order] / n, n) for n in size)
    terms = [(mz, my, kx), (mz, ky, mx), (kz, my, mx)]
    matrix = sum(functools.reduce(sparse.kron, term) for term in terms)
    mass = functools.reduce(sparse.kron, (mz, my, mx))

    unknown, face, lifted = (np.zeros([order * n + 1 for n in size[::-1]]) for _ in "abc")
    unknown[1:-1, 1:-1, 1:-1] = 1
    face[:, :, -1] = 1
    lifted[1:-1, 1:-1, -1] = 1
    keep = sparse.diags(unknown.ravel())
    load = keep @ (mass @ np.ones(face.size) - matrix @ lifted.ravel()) + face.ravel()
    return (keep @ matrix @ keep + sparse.diags(1 - unknown.ravel())).tocsr(), load


def cg_residuals(matrix: sparse.csr_matrix, load: Vector, updates: int, jacobi: bool) -> Vector:
    scale = 1 / matrix.diagonal() if jacobi else 1
    residual, direction = load, scale * load
    norms = [np.linalg.norm(load)]
    for _ in range(updates):
        product, last = matrix @ direction, residual @ (scale * residual)
        residual = residual - last / (direction @ product) * product
        direction = scale * residual + residual @ (scale * residual) / last * direction
        norms.append(np.linalg.norm(residual))
    return np.array(norms)


def mesh_points(
    size: tuple[int, int, int], order: int, eps: float, bubble: tuple[float, float, float]
) -> Vector:
    """As (x, y, z, axis). The Kershaw map moves the vertices, and the bubble every node."""
    if eps == 1:
        s = np.moveaxis(np.indices(order * np.array(size) + 1), 0, -1) / (order * np.array(size))
        return np.asarray(s + np.array(bubble, np.float32) * s**2 * (1 - s) ** 2)
    vertices = itertools.product(*(np.linspace(0, 1, n + 1) for n in size))
    points = np.reshape([kershaw(x, y, z, eps) for x, y, z in vertices], (*np.add(size, 1), 3))
    for axis, n in enumerate(size):
        places = np.arange(order * n + 1) / order
        blend = np.maximum(1 - abs(places[:, None] - np.arange(n + 1)), 0)
        points = np.moveaxis(np.tensordot(blend, points, (1, axis)), 0, axis)
    return points


WAVE = 2 * np.pi * np.array([0.3, 0.5, 0.8])
FENL_SLOPE = np.sqrt(0.5) - 1


def exact_solution(problem: str, at: Vector) -> Vector:
    x, y, z = np.moveaxis(at, -1, 0)
    fenl = (1 + FENL_SLOPE * z) ** -2
    return np.asarray(fenl if problem == "fenl" else np.sin(at @ WAVE) + x * y**2 * z**3)


def conductivity(problem: str, at: Vector) -> Vector:
    x, y, z = np.moveaxis(at, -1, 0)
    constant = np.full(x.shape, 1 / (6 * FENL_SLOPE**2) if problem == "fenl" else 1)
    return 1 + x + 2 * y**2 + 3 * x * y * z if problem == "manufactured" else constant


def source(problem: str, at: Vector) -> Vector:
    """The manufactured one is the flux's divergence, by imaginary steps, which lose no digits."""
    total = np.full(at.shape[:-1], float(problem == "minife"))
    for axis in range(3) if problem == "manufactured" else ():
        near = at + 1e-20j * np.eye(3)[axis]
        x, y, z = np.moveaxis(near, -1, 0)
        polynomial = [y**2 * z**3, 2 * x * y * z**3, 3 * x * y**2 * z**2][axis]
        flux = conductivity(problem, near) * (WAVE[axis] * np.cos(near @ WAVE) + polynomial)
        total -= flux.imag / 1e-20
    return total


class Answer(NamedTuple):
    first_residual: float
    norm: float
    nodal_error: float  # not for minife, nor the next
    l2_error: float


def solve_on(problem: str, points: Vector, order: int) -> Answer:
    ids = np.arange(points.size // 3).reshape(points.shape[:3])
    windows = np.lib.stride_tricks.sliding_window_view(ids, (order + 1,) * 3)
    table = windows[::order, ::order, ::order].reshape(-1, (order + 1) ** 3)
    nodes = points.reshape(-1, 3)
    gauss, weights = legendre.leggauss(order + 1)
    value, slopes = shapes(order, gauss)
    jacobian = np.einsum("aqn,end->eqda", slopes, nodes[table])
    volume = functools.reduce(np.kron, [weights] * 3) * np.linalg.det(jacobian)
    gradient = np.einsum("eqad,aqn->eqdn", np.linalg.inv(jacobian), slopes)
    at = value @ nodes[table]
    stiffness = np.einsum("eq,eqdm,eqdn->emn", volume * conductivity(problem, at), *[gradient] * 2)

    free = (ids[:, :, 1:-1] if problem == "fenl" else ids[1:-1, 1:-1, 1:-1]).ravel()
    u = exact_solution(problem, nodes)
    if problem == "minife":
        u = np.isin(ids.ravel(), ids[-1, 1:-1, 1:-1]).astype(float)
    u[free] = 0
    residuals = []
    for _ in range(6 if problem == "fenl" else 1):
        reacting = (problem == "fenl") * u[table] @ value.T
        reaction = np.einsum("eq,qm,qn->emn", 2 * volume * reacting, value, value)
        supply = volume * (source(problem, at) - reacting**2) @ value
        matrix, load = np.zeros((ids.size, ids.size)), np.zeros(ids.size)
        np.add.at(matrix, (table[:, :, None], table[:, None, :]), stiffness + reaction)
        np.add.at(load, table, supply - np.einsum("emn,en->em", stiffness, u[table]))
        u[free] += np.linalg.solve(matrix[np.ix_(free, free)], load[free])
        residuals.append(np.linalg.norm(load[free]))

    if problem == "minife":
        u[ids[-1]] = 1
        residuals[0] = np.hypot(residuals[0], np.sqrt(ids[-1].size))
    exact = exact_solution(problem, nodes)
    nodal = abs(u - exact) / (exact if problem == "fenl" else 1)
    square = volume * (u[table] @ value.T - exact_solution(problem, at)) ** 2
    return Answer(*map(float, (residuals[0], np.linalg.norm(u), nodal.max(), square.sum() ** 0.5)))
