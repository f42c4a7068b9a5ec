"""miniFE's linear system from Kronecker products, which shares nothing with the program."""

import functools

import numpy as np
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
