"""The decks in inputs/md_comm."""

import numpy as np
import pytest
from md_edits import section
from md_potentials import sutton_chen_copper

SMALL = {"nx": 6, "ny": 4, "nz": 4, "steps": 3}
OPERATIONS = ["team_scan", "select", "sendlist", "borders", "halo", "reverse", "exchange"]


@pytest.mark.quick
def test_in_lj_is_the_lammps_benchmark(run, inputs):
    result = run("md_comm", inputs / "md_comm/in.lj", "--no-fields", output=True)
    assert result.tables("thermo")[0]["Temp"][-1] == pytest.approx(0.75745310324, 1e-9)
    seconds = float(result.lines("Loop time")[0].split()[3])
    assert result.foms["atom_steps"] == pytest.approx(32000 * 100 / seconds, 1e-4)
    checks = {"atom_count", "finite_energy", "momentum_drift", "force_error"}
    checks |= {"energy_drift", "step_error"}
    assert not result.warnings
    assert set(result.checks) == checks


def test_in_eam_conserves_the_energy_of_its_formula(run, inputs):
    shipped, formula = (
        np.array(text.split("\n", 3)[3].split(), float)
        for text in ((inputs / "md_comm/Cu_sc.eam").read_text(), sutton_chen_copper())
    )
    assert np.allclose(shipped, formula, 1e-9)
    result = run("md_comm", inputs / "md_comm/in.eam", vars={**SMALL, "steps": 100})
    energy = result.printed_tables()[0]["TotEng"]
    assert energy == pytest.approx(energy[0], rel=5e-4)


def test_in_chains_has_chains_of_16_beads_and_keeps_its_temperature(run, inputs):
    deck = f"include {inputs}/md_comm/in.chains\nwrite_data melt\n"
    result = run("md_comm", deck, vars={"nx": 1, "ny": 1, "nz": 1, "steps": 400}, ranks=2)
    bonds = section((run.folder / "melt").read_text(), "Bonds", 4)[:, 2:]
    assert sorted(bonds.tolist()) == [[n, n + 1] for n in range(1, 4096) if n % 16]
    assert result.printed_tables()[0]["Temp"][-1] == pytest.approx(1, abs=0.06)
    assert not result.warnings


def test_in_droplet_is_shared_evenly(run, inputs):
    result = run("md_comm", inputs / "md_comm/in.droplet", vars={**SMALL, "steps": 100}, ranks=5)
    assert int(result.lines("Created ")[-1].split()[1]) == pytest.approx(4 * 96, 0.05)
    assert all(1 <= load < 1.1 for load in result.printed_tables()[0]["f_even"][1:])
    assert not result.warnings


@pytest.mark.slow
def test_ten_times_the_atoms_take_ten_times_the_memory(run, inputs):
    def megabytes(nx):
        result = run("md_comm", inputs / "md_comm/in.lj", vars={"nx": nx, "steps": 20})
        return float(result.lines("Per MPI")[0].split()[-2])

    assert megabytes(200) < min(10 * megabytes(20), 320000 / 1024)


@pytest.mark.parametrize("ranks", [1, 2])
def test_in_sendlist_times_every_exchange(run, inputs, backend, ranks):
    deck = inputs / "md_comm/in.sendlist"
    result = run("md_comm", deck, vars=SMALL, ranks=ranks, backend=backend, output=True)
    assert all(result.foms[f"{name}_time"] > 0 for name in OPERATIONS)
    (table,) = result.tables("halo")
    atoms, sent, messages = (
        dict(zip(OPERATIONS, table[name], strict=True)) for name in ("Atoms", "Bytes", "Messages")
    )

    # Count the ghosts of each brick anew, from the last frame.
    x = result.dataset("/particles/trajectory/position/value")[-1]
    box = result.dataset("/particles/trajectory/box/edges/value")[-1]
    images = np.stack(np.meshgrid(*[[-1, 0, 1]] * 3), -1).reshape(-1, 1, 3)
    everywhere = x % box + images * box
    brick = box / [ranks, 1, 1]
    ghosts = -len(x)
    for rank in range(ranks):
        lo = brick * [rank, 0, 0]
        inside = (everywhere >= lo - 2.8) & (everywhere <= lo + brick + 2.8)
        ghosts += inside.all(axis=2).sum()
    assert atoms["sendlist"] == atoms["halo"] == ghosts
    assert messages["halo"] == (2 if ranks == 2 else 0)
    assert (sent["halo"] > 0) == (ranks == 2)
    assert sent["halo"] == sent["reverse"] <= 24 * ghosts
