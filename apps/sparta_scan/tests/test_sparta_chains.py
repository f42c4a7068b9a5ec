"""Where most cells collide, `tuned` keeps particles on chains, and must get the same bits."""

import h5py
import numpy as np
import pytest

from apps.sparta_scan.tests.sparta_support import (
    assert_same_bits,
    box,
    datasets,
    disc,
    simulate,
    write_surface,
)

COLLIDE = "collide vss all gas.vss\n"
GAS = COLLIDE + "create_particles all n 0\n"
JET = """region {name} block {x}e-5 {x}.9e-5 {y}e-5 {y}.9e-5 0 1e-5
    mixture {name} Ar temp 1 vstream {speed} 0 0
    create_particles {name} n {count} region {name}
"""

# Jets meet in the fourth step, which also reorders. They make cells that are too long for a GPU's
# registers, for its scratch memory, and for a CPU's batches.
JETS = "".join(
    JET.format(name=f"jet{y}{n}", x=x, y=y, speed=(7 - x) * 1e-5 / 2.8e-8, count=count)
    for y, count in enumerate([8, 30, 70])
    for n, x in enumerate([1, 4, 10, 13])
)
CASES = {
    "crowds": box((15, 3, 1)) + COLLIDE + JETS + "global fnum 1e6 particle/reorder 4\nrun 5",
    "strips": box((37, 29, 2), "p r o") + GAS + "global particle/reorder 3\nrun 5",
    "inlet": box((9, 5, 3), "o p r") + GAS + "fix in emit/face all xlo\nrun 5",
    "refined": box((13, 11, 1), "o r p", "N2 Ar", dimension=2)
    + """read_surf disc.surf scale 3e-5 3e-5 1 trans 6e-5 5e-5 0
    surf_collide wall diffuse 500 1
    surf_modify all collide wall
    adapt_grid all refine surf all 1e-7 iterate 1
    fix in emit/face all xlo
    global particle/reorder 3
    """
    + GAS
    + "run 5",
}
EVERY_CASE = "".join(f"clear\n{deck}\nwrite_restart {name}\n" for name, deck in CASES.items())


def kernel_of(backend):
    return "sp_collide_atom_chains" if backend in ("check", "cuda") else "sp_collide_chains"


def outcome(run, deck, names, *flags, **options):
    write_surface(run.folder / "disc.surf", disc(23))
    result = simulate(run, deck, "--profile", *flags, **options)
    states = {name: datasets(run.folder / name, "particles", "cells") for name in names}
    return result, {f"{n} {k}": v for n, state in states.items() for k, v in state.items()}


def portable(run, deck, names):
    return outcome(run, deck, names, "--variant", "portable", backend="serial")[1]


@pytest.fixture(scope="module")
def reference(module_run):
    return portable(module_run, EVERY_CASE, CASES)


@pytest.mark.quick
def test_chains_give_the_bits_of_the_full_sort(run, reference, backend):
    result, state = outcome(run, EVERY_CASE, CASES, backend=backend)
    assert result.lines(kernel_of(backend))
    assert_same_bits(state, reference)


@pytest.mark.parametrize(("ranks", "threads"), [(1, 7), (2, 3)])
def test_threads_share_the_chains(run, reference, ranks, threads):
    assert_same_bits(outcome(run, EVERY_CASE, CASES, ranks=ranks, threads=threads)[1], reference)


@pytest.mark.parametrize(("every", "most"), [(1, 3), (2, 13)])
def test_steps_that_are_sampled_make_no_chains(run, every, most):
    sample = f"compute n grid all all n\nfix mean ave/grid all {every} 1 {every} c_n[*]\n"
    result = simulate(run, box() + GAS + sample + "run 24", "--profile", backend="serial")
    calls = [int(line.split()[2]) for line in result.lines(kernel_of("serial"))]
    assert 22 - 24 // every <= sum(calls) <= most


@pytest.mark.parametrize(("last", "chained"), [(1_999_999_999, True), (2**32 + 100, False)])
def test_large_ids_keep_their_order(run, backend, last, chained):
    """A GPU's keys have room for only the leading bits of these, which neighbours share."""
    simulate(run, box((4, 4, 3)) + GAS + "write_restart start", backend="serial")
    with h5py.File(run.folder / "start", "r+") as file:
        ids = file["particles/id"]
        ids[...] = ids[()] + (last - ids[-1])
        del ids.attrs["crc32"], file["restart"].attrs["crc32"]
        file["restart"].attrs.modify("next_id", np.int64(last + 1))
    deck = f"read_restart start\n{COLLIDE}run 5\nwrite_restart end"
    result, state = outcome(run, deck, ["end"], backend=backend)
    assert bool(result.lines(kernel_of(backend))) == chained
    assert_same_bits(state, portable(run, deck, ["end"]))
