"""Small EAM files of invented metals, whose functions are smooth and whose crystals hold."""

from pathlib import Path

import numpy as np


def rows(values):
    words = [f"{value:.10e}" for value in values]
    return "".join(" ".join(words[n : n + 5]) + "\n" for n in range(0, len(words), 5))


def fade(r, cutoff):
    return np.clip(1 - (r / cutoff) ** 4, 0, None) ** 2


def embedding(rho, depth):
    return depth * (0.1 - np.sqrt(rho + 0.01) + 0.002 * rho**2)


def density(r, cutoff, decay):
    return np.exp(-decay * (r - 2.5)) * fade(r, cutoff)


def funcfl(mass=63.5, points=120, cutoff=4.9, decay=1.6, top_density=40.0):
    r = np.linspace(0, cutoff * 1.02, points)
    rho = np.linspace(0, top_density, points + 7)
    return (
        f"An invented metal\n29 {mass} 3.6 FCC\n"
        f"{len(rho)} {rho[1]:.12e} {len(r)} {r[1]:.12e} {cutoff}\n"
        + rows(embedding(rho, 1.2))
        + rows(9 * np.exp(-decay * r) * fade(r, cutoff))
        + rows(density(r, cutoff, decay))
    )


def alloy_embedding(rho, n):
    return embedding(rho, 1 + 0.2 * n)


def alloy_density(r, cutoff, source, receiver=0):
    return (1 - 0.25 * receiver) * density(r, cutoff, 1.5 + 0.1 * source)


def alloy_pair(r, cutoff, i, j):
    """r times the energy."""
    strength = 900 + 150 * np.maximum(i, j) + 50 * np.minimum(i, j)
    return strength * np.exp(-3.1 * r) * fade(r, cutoff)


def setfl(points=150, cutoff=5.2, finnis_sinclair=False):
    r, rho = np.linspace(0, cutoff, points), np.linspace(0, 40, points - 9)
    text = "An invented\n\nalloy\n3 Aa Bb Cc\n"
    text += f"{len(rho)} {rho[1]:.12e} {len(r)} {r[1]:.12e} {cutoff}\n"
    for n in range(3):
        text += f"{20 + n} {40.0 + 15 * n} 3.6 fcc\n"
        text += rows(alloy_embedding(rho, n))
        for receiver in range(3 if finnis_sinclair else 1):
            text += rows(alloy_density(r, cutoff, n, receiver))
    for i in range(3):
        for j in range(i + 1):
            text += rows(alloy_pair(r, cutoff, i, j))
    return text


def write_potentials(folder: Path):
    (folder / "a.eam").write_text(funcfl())
    (folder / "b.eam").write_text(funcfl(mass=107.9, points=97, cutoff=5.1, decay=1.5))
    (folder / "short.eam").write_text(funcfl(top_density=9.0))
    (folder / "abc.eam.alloy").write_text(setfl())
    (folder / "abc.eam.fs").write_text(setfl(finnis_sinclair=True))


def sutton_chen_copper():
    """inputs/md_comm/Cu_sc.eam."""
    epsilon, c, a, cutoff = 1.2382e-2, 39.432, 3.61, 4.95
    r, rho = np.arange(500) * 0.01, np.arange(500) * 0.5
    t = np.clip((r - 4.5) / (cutoff - 4.5), 0, 1)
    taper = 1 - t**3 * (10 - 15 * t + 6 * t * t)
    q = a / np.maximum(r, 1)
    return (
        "Sutton-Chen copper (epsilon 0.012382, c 39.432, a 3.61, n 9, m 6), "
        "tapered from 4.5 to 4.95 A. UNITS: metal\n"
        f"29 63.546 {a} FCC\n500 0.5 500 0.01 {cutoff}\n"
        + rows(-epsilon * c * np.sqrt(rho))
        + rows(np.sqrt(r * epsilon * q**9 * taper / (27.2 * 0.529)))
        + rows(q**6 * taper)
    )
