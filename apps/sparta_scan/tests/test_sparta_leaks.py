"""No particle leaks into a seeded random body, and the cells' volumes are those that NumPy finds."""

import numpy as np
import pytest

from apps.sparta_scan.tests.sparta_random_bodies import CELLS, SHAPES, scene, turned
from apps.sparta_scan.tests.sparta_shapes import cuboid, surface_text, volume_within, winding
from apps.sparta_scan.tests.sparta_support import box, simulate, totals

PARTICLES, STEPS = 1500, 8


class Trial:
    """A body in a box, with all else drawn from the seed too. One in four emits, in an open box."""

    def __init__(self, shape, dimension, seed):
        self.name, self.dimension = f"{shape}.{dimension}.{seed}", dimension
        self.random = np.random.default_rng([seed, dimension, list(SHAPES).index(shape)])
        self.emits = seed % 4 == 3
        self.scene = scene(self.random, shape, dimension, allows_cracks=not self.emits)
        self.cells_a_step = [10, 30] if shape in ("sliver", "grains") else [0.05, 0.3, 1, 10]

    def deck(self, folder):
        surface, lo, hi, _, is_clipped, is_periodic = self.scene
        (folder / f"{self.name}.surf").write_text(surface_text(surface))
        pick, flat = self.random.choice, self.dimension == 2
        bounds = " ".join(map(repr, np.stack([lo, hi], axis=1).ravel().tolist()))
        children = f"{pick([2, 3])} 2 {1 if flat else 2}"
        levels = pick(["", "", f"levels 2 subset 2 2*4 3* * {children}"])
        adapt = pick(["", "", f"adapt_grid all refine surf all 0 iterate {2 if flat else 1}"])
        side = "o" if self.emits else "r"
        inlets = "fix out emit/surf all all n 40\n"
        inlets += "" if self.scene.is_cavity else "fix in emit/face all xlo xhi yhi"
        return f"""clear
            seed {self.random.integers(1, 10**6)}
            dimension {self.dimension}
            boundary {side} {"p" if is_periodic and not self.emits else side} {"p" if flat else "r"}
            create_box {bounds} {"-0.5 0.5" if flat else ""}
            create_grid {CELLS} {CELLS} {1 if flat else CELLS} {levels}
            species gas.species Ar
            read_surf {self.name}.surf {"clip" if is_clipped else ""}
            {adapt}
            balance_grid rcb cell
            surf_collide wall {pick(["specular", "diffuse 300 1", "diffuse 300 0.5"])}
            surf_modify all collide wall
            create_particles all n {PARTICLES}
            timestep {pick(self.cells_a_step) * (hi - lo).min() / CELLS / 240}
            global nrho {PARTICLES / 10 / np.prod(hi - lo)}
            {inlets if self.emits else ""}
            fix look grid/check 1 error outside yes
            compute count grid all all n
            dump cells grid all {STEPS} {self.name}.cells.* id xlo ylo zlo xhi yhi zhi vol c_count[1]
            dump gas particle all {STEPS} {self.name}.gas.* x y z
            dump_modify cells format float %.17g
            dump_modify gas format float %.17g
            run {STEPS}
        """

    def gas_volume(self, lo, hi):
        surface = self.scene.surface
        near = (surface.min(1) <= hi)[:, 1:].all(1) & (surface.max(1) >= lo).all(1)
        whole = 0 if self.scene.is_cavity else np.prod(hi - lo)
        return whole - volume_within(surface[near], lo, hi)

    def check(self, folder, leaves=12):
        surface, lo, hi, is_cavity, is_clipped, _ = self.scene
        d, whole = self.dimension, np.prod(hi - lo)
        rows = (folder / f"{self.name}.gas.{STEPS}").read_text().splitlines()[9:]
        gas = np.array([row.split() for row in rows], dtype=float).reshape(-1, 3)[:, :d]
        assert self.emits or len(gas) == PARTICLES
        assert (winding(surface, gas) == (-1 if is_cavity else 0)).all()

        cells = np.loadtxt(folder / f"{self.name}.cells.{STEPS}", skiprows=9)
        ids, volumes, counts = cells[:, 0], cells[:, 7], cells[:, 8]
        # Clipping moves a vertex that is within 1e-12 of the box onto it.
        rounding = (1e-12 if is_clipped else 1e-13) * whole * (abs(hi) / (hi - lo)).max()
        assert volumes.min() >= 0
        assert volumes.sum() == pytest.approx(self.gas_volume(lo, hi), rel=0, abs=rounding)
        full = np.prod(cells[:, 4 : 4 + d] - cells[:, 1 : 1 + d], axis=1)
        is_cut = (volumes > 0) & (volumes < 0.999999 * full)
        for row in cells[np.argsort(self.random.random(len(cells)) - is_cut)[:leaves]]:
            exact = self.gas_volume(row[1 : 1 + d], row[4 : 4 + d])
            assert volumes[ids == row[0]].sum() == pytest.approx(exact, rel=0, abs=rounding)

        # In a closed box the gas stays even, unless a piece is given another's particles.
        means = len(gas) * volumes / volumes.sum()
        assert counts.sum() == len(gas)
        assert not counts[volumes == 0].any()
        assert self.emits or (abs(counts - means) < 6 * np.sqrt(means) + 4).all()


def try_bodies(run, trials, **options):
    result = simulate(run, "".join(trial.deck(run.folder) for trial in trials), **options)
    assert totals(result, "Particles stuck") == [0] * len(trials)
    assert len(result.lines("CHECK particles_in_bodies")) == len(trials)
    assert sum(totals(result, "SurfColl occurs")) > 100
    for trial in trials:
        print(trial.name)
        trial.check(run.folder)


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("shape", SHAPES)
def test_no_particle_leaks(run, shape, dimension):
    try_bodies(run, [Trial(shape, dimension, seed) for seed in range(4)], threads=1)


@pytest.mark.parametrize("ranks", [2, 3, 5])
def test_no_particle_leaks_between_ranks(run, ranks):
    try_bodies(
        run, [Trial(s, 2 + (n + ranks) % 2, 10 + n) for n, s in enumerate(SHAPES)], ranks=ranks
    )


def test_no_particle_leaks_on_any_back_end(run, backend):
    try_bodies(run, [Trial("maze", 2, 20), Trial("cavity", 3, 23)], backend=backend)


@pytest.mark.parametrize(("dimension", "ranks"), [(2, 3), (3, 1)])
def test_a_late_body_removes_just_the_particles_in_it(run, tmp_path, dimension, ranks):
    body = SHAPES["spikes"](np.random.default_rng(1), dimension, 1.6) * 1e-5
    (tmp_path / "body").write_text(surface_text(body))
    deck = """create_particles all n 3000
        dump gas particle all 1 gas.* id x y z
        dump_modify gas format float %.17g
        run 0
        read_surf body particle keep
        surf_collide wall specular
        surf_modify all collide wall
        undump gas
        dump left particle all 1 left id
        run 0
    """
    cells = (CELLS, CELLS, CELLS if dimension == 3 else 1)
    simulate(run, box(cells, "r r p", dimension=dimension) + deck, ranks=ranks)
    gas = np.loadtxt(tmp_path / "gas.0", skiprows=9)
    outside = gas[winding(body, gas[:, 1 : 1 + dimension]) == 0, 0]
    assert len(outside) < 2900
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "left", skiprows=9), outside)


@pytest.mark.parametrize("dimension", [2, 3])
def test_bodies_with_faces_in_one_slanted_plane_are_sound(run, tmp_path, dimension):
    random, deck, bodies = np.random.default_rng(4), "", 60
    ends = [([2.5, y, 2.5], [3.5, y + 0.01, 3.5]) for y in (2, 2.5, 3, 3.5)]
    row = np.concatenate([cuboid(lo[:dimension], hi[:dimension]) for lo, hi in ends])
    empty = box((CELLS, CELLS, CELLS if dimension == 3 else 1), "r r p", dimension=dimension)
    for n in range(bodies):
        (tmp_path / str(n)).write_text(surface_text(turned(random, row) * 1e-5))
        deck += f"clear\n{empty}read_surf {n}\n"
    lines = simulate(run, deck, threads=1).stdout.splitlines()
    volumes = np.array([line.split()[:2] for line in lines if "flow volume" in line], dtype=float)
    exact = np.full((bodies, 2), (CELLS**dimension - 0.04) * 1e-5**dimension)
    np.testing.assert_allclose(volumes, exact, rtol=1e-13)


@pytest.mark.parametrize("dimension", [2, 3])
def test_each_piece_of_a_split_cell_keeps_its_own_particles(run, tmp_path, dimension):
    """Slanted plates, 1e-9 of the cell thick, cut it into slabs of known volume."""
    levels, slope = np.array([0.15, 0.35, 0.65]), np.array([1, 0.1, 0.2])[:dimension]
    plates = np.concatenate(
        [cuboid([x, -1, -1][:dimension], [x + 1e-9, 2, 2][:dimension]) for x in levels]
    )
    plates[..., 0] -= (plates[..., 1:] - 0.5) @ slope[1:]
    (tmp_path / "plates").write_text(surface_text(plates * 1e-5))
    deck = """read_surf plates clip
        surf_collide wall diffuse 300 0.5
        surf_modify all collide wall
        create_particles all n 2000
        compute count grid all all n
        dump cells grid all 30 cells.* vol c_count[1]
        dump gas particle all 30 gas.* x y z
        dump_modify gas format float %.17g
        run 30
    """
    simulate(run, box((1, 1, 1), "r r r" if dimension == 3 else "r r p", "Ar", dimension) + deck)
    slabs = []
    for step in 0, 30:
        x = np.loadtxt(tmp_path / f"gas.{step}", skiprows=9)[:, :dimension] * 1e5
        slabs.append(np.searchsorted(levels, (x - 0.5) @ slope + 0.5))
    np.testing.assert_array_equal(*slabs)
    volumes, counts = np.loadtxt(tmp_path / "cells.30", skiprows=9).T
    np.testing.assert_allclose(volumes * 1e5**dimension, [0.15, 0.2, 0.3, 0.35], rtol=1e-5)
    np.testing.assert_array_equal(counts, np.bincount(slabs[1]))


def test_particles_in_a_crack_beside_a_mirror_are_held_up_and_kept(run, tmp_path):
    body = cuboid([1e-5, 1e-17], [3e-5, 2e-5])
    (tmp_path / "body").write_text(surface_text(body))
    deck = """read_surf body
        surf_collide wall specular
        surf_modify all collide wall
        fix out emit/surf all all n 40
        run 1
    """
    result = simulate(run, box((4, 4, 1), "r r p", dimension=2) + deck)
    assert totals(result, "Particles stuck")[0] > 3
    assert result.checks["particle_balance"].passed


@pytest.mark.slow
@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("shape", SHAPES)
def test_no_particle_leaks_in_many_more_trials(run, shape, dimension):
    try_bodies(run, [Trial(shape, dimension, seed) for seed in range(100, 160)], threads=1)
