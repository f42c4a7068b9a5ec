"""With bodies and refined grids: the same bits however the work is shared, and across a restart."""

import h5py
import numpy as np
import pytest

from apps.sparta_scan.tests.sparta_support import (
    assert_same_bits,
    ball,
    box,
    disc,
    outline,
    simulate,
    totals,
    write_surface,
)

PROFILE = """WEST
NIJ 2 3
NV 3
VALUES vx temp Ar
IMESH 0.4e-5 4.4e-5
JMESH 0 1e-5 3.7e-5

1 1 300 250 0.2
1 2 500 300 0.3
1 3 400 350 0.4
2 1 200 300 0.5
2 2 100 400 0.6
2 3 600 200 0.7
"""
GASES = "mixture stream Ar N2 vstream 400 0 0\n"
TALLIES = """
    compute s surf all species n mflux fx tz press shy ke etot com 0 0 0
    compute b boundary all n press shx etot
    compute g grid all all n u
    compute q eflux/grid all all heatx
    fix loads ave/surf all 1 4 5 c_s[*] ave running
    fix faces ave/time 2 3 6 c_b[*] mode vector ave window 2
    fix field ave/grid all 2 5 10 c_g[*] c_q[1]
    compute drag reduce sum c_s[3] c_s[11]
    fix drag ave/time 1 5 5 c_drag[*] ave running
    fix lost grid/check 3 error
    compute T temp
    stats_style step np nattempt ncoll nscoll nbound nexit c_T c_drag[*] c_b[3][2]
    stats 1
"""

# Of each case, what a restart file keeps and what it does not.
PLANE = (
    box((11, 7, 1), "o so p", "Ar N2", dimension=2)
    + GASES
    + """read_surf disc scale 1.3e-5 1.3e-5 1 trans 3.4e-5 3.1e-5 0 group round
    read_surf plate rotate 63 0 0 1 trans 7.7e-5 3.4e-5 0 group thin
    read_surf disc scale 1e-5 1e-5 1 trans 9.5e-5 0 0 clip group bump
    adapt_grid all refine surf round 0 iterate 2
    create_particles stream n 0
    """,
    """collide vss all gas.vss
    collide_modify nearcp yes 4 vibrate smooth
    surf_collide warm diffuse 500 0.8 rotate 3.4e-5 3.1e-5 0 0 0 1e7
    surf_collide lobe cll 400 0.3 0.6 0.5 0.5
    surf_collide bounce impulsive 300 softsphere 0.2 50 200 60 5 75
    surf_modify round collide warm
    surf_modify thin collide lobe
    surf_modify bump collide bounce
    bound_modify ylo collide lobe
    fix in emit/face stream xlo
    fix out emit/face all xhi subsonic 200 NULL
    fix top emit/face all yhi subsonic 300 280
    fix blow emit/surf stream thin normal yes
    fix puff emit/surf all round n 7 perspecies no
    fix even balance 4 1.0 rcb part
    """,
)
SPACE = (
    "region near sphere 2e-5 2e-5 2e-5 0.5e-5\n"
    + box((7, 5, 4), "o p rs", "Ar N2").replace("7 5 4", "7 5 4 levels 2 region 2 near 2 3 2")
    + GASES
    + """read_surf ball scale 1.1e-5 1.1e-5 1.1e-5 trans 2.2e-5 2.4e-5 1.9e-5 group round
    read_surf ball scale 2e-7 2.2e-5 1.8e-5 rotate 12 0 1 1 trans 5.4e-5 2.5e-5 2e-5 group thin
    read_surf ball scale 4e-6 4e-6 4e-6 trans 4e-5 1e-5 3e-5 transparent group probe
    create_particles stream n 0
    adapt_grid all refine particle 15 0
    balance_grid rcb cell
    """,
    """collide vss species gas.vss
    surf_collide warm td 500 barrier 100
    surf_collide rough adiabatic
    surf_collide open transparent
    surf_modify round collide warm
    surf_modify thin collide rough
    surf_modify probe collide open
    bound_modify zhi collide warm
    fix in emit/face/file stream xlo profile WEST
    fix blow emit/surf all round
    fix even balance 7 1.0 rcb part
    """,
)
# Flights cross several ranks in a step, and the grid and the surface change under the gas.
CHANGES = (
    box((12, 3, 1), "p r p", "Ar N2", dimension=2)
    + """create_particles all n 0
    collide vss all gas.vss
    run 2
    read_surf disc scale 0.8e-5 0.8e-5 1 trans 3e-5 1.5e-5 0 particle check
    adapt_grid all refine random 0.5 0 iterate 2
    surf_collide first specular
    surf_modify all collide first
    run 2
    adapt_grid all coarsen particle 0 9
    timestep 2e-7
    """,
    """collide vss all gas.vss
    surf_collide wall diffuse 300 0.5
    surf_modify all collide wall
    """,
)
CASES = {"changes": CHANGES, "plane": PLANE, "space": SPACE}
LAST = 20


def write_inputs(folder):
    write_surface(folder / "disc", disc(23))
    write_surface(folder / "ball", ball(1))
    write_surface(folder / "plate", 1e-5 * outline((-2, -0.02), (-2, 0.02), (2, 0.02), (2, -0.02)))
    (folder / "profile").write_text(PROFILE)


def contents(path, label, *groups):
    found = {}

    def note(name, item):
        if isinstance(item, h5py.Dataset) and name.startswith(groups):
            found[f"{label} {name}"] = item[()]

    with h5py.File(path) as file:
        file.visititems(note)
    return found


def end_states(folder):
    found = {}
    for name in CASES:
        found |= contents(folder / f"{name}.end", name, "particles", "cells", "averages", "surface")
    return found


def outcome(run, *flags, **options):
    write_inputs(run.folder)
    deck = "".join(
        f"clear\n{start}{settings}{TALLIES}restart 13 {name}\n"
        f"run {LAST} upto\nwrite_restart {name}.end\n"
        for name, (start, settings) in CASES.items()
    )
    result = simulate(run, deck, *flags, output=True, **options)
    found = end_states(run.folder) | contents(result.output, "results", "VTKHDF")
    for number, table in enumerate(result.tables("stats")):
        found |= {f"run {number} {name}": column for name, column in table.items() if name != "CPU"}
    for label in ("Particle moves", "Boundary collides", "SurfColl occurs", "Collide occurs"):
        found[label] = np.array(totals(result, label))
    return found


@pytest.fixture(scope="module")
def reference(module_run):
    return outcome(module_run, "--variant", "portable", backend="serial")


def test_the_cases_have_split_cells_levels_and_hits(reference):
    for name in CASES:
        assert len(reference[f"{name} cells/levels"]) > 1
    for name in ("plane", "space"):
        ids = reference[f"{name} cells/id"]
        assert len(set(ids)) < len(ids)
    assert reference["SurfColl occurs"][-3:].min() > 300
    assert reference["results VTKHDF/surface/CellData/f_loads"].any(axis=0).all()


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 2])
def test_every_back_end_gives_the_same_bits(run, reference, backend, ranks):
    assert_same_bits(outcome(run, backend=backend, ranks=ranks), reference)


@pytest.mark.parametrize(
    ("ranks", "threads"),
    [(1, 5), (3, 2), (5, 1), *(pytest.param(n, 1, marks=pytest.mark.slow) for n in (7, 13, 41))],
)
def test_any_ranks_and_threads_give_the_same_bits(run, reference, ranks, threads):
    assert_same_bits(outcome(run, ranks=ranks, threads=threads), reference)


def continued(run, folder, balance="", **options):
    write_inputs(run.folder)
    deck = "".join(
        f"clear\nread_restart {folder / name}.13 {balance}\n{settings}{TALLIES}"
        f"run {LAST} upto\nwrite_restart {name}.end\n"
        for name, (_, settings) in CASES.items()
    )
    result = simulate(run, deck, **options)
    assert not [warning for warning in result.warnings if "afresh" in warning]
    return end_states(run.folder)


@pytest.mark.quick
def test_a_restart_continues_bit_for_bit_on_more_ranks(run, module_run, reference, backend):
    state = continued(run, module_run.folder, "balance rcb part", ranks=3, backend=backend)
    assert_same_bits(state, {name: reference[name] for name in state})


def test_a_restart_continues_bit_for_bit_on_fewer_ranks(run, reference):
    outcome(run, ranks=3, threads=1)
    state = continued(run, run.folder)
    assert_same_bits(state, {name: reference[name] for name in state})
