"""Commands that reset or keep state, against what SPARTA gives for the same deck."""

import math

import numpy as np
import pytest

from apps.sparta_scan.tests.sparta_support import (
    ARGON,
    BOLTZMANN,
    HELIUM,
    NITROGEN,
    assert_same_bits,
    box,
    particles,
    simulate,
    totals,
)

MODEL = "collide vss all gas.vss\n"
MOLECULES = box(species="N2") + "mixture all temp 3000 trot 300 tvib 2000\n"


def final_state(run, deck, **options):
    return particles(simulate(run, deck, output=True, **options).output)


@pytest.mark.parametrize("between", ["", "collide none\n"])
def test_a_second_collide_forgets_collide_modify(run, between):
    changes = "collide_modify rotate no vibrate smooth remain no vremax 3 no\n"
    rest = MODEL + "create_particles all n 0\nrun 5\nrun 5"
    again = final_state(run, MOLECULES + MODEL + changes + between + rest)
    assert not again.pop("evib").any()
    assert_same_bits(again, final_state(run, MOLECULES + rest))


@pytest.mark.parametrize(
    ("change", "emptied", "kept"), [("rotate", "erot", "evib"), ("vibrate", "evib", "erot")]
)
def test_a_mode_that_is_switched_off_holds_no_energy(run, backend, change, emptied, kept):
    deck = MOLECULES + MODEL + "collide_modify vibrate smooth\ncreate_particles all n 0\n"
    state = final_state(run, deck + f"run 2\ncollide_modify {change} no\nrun 2", backend=backend)
    assert not state[emptied].any()
    assert state[kept].all()


def test_a_mode_keeps_its_energy_until_a_step_is_taken_without_it(run):
    vibrating = MODEL + "collide_modify vibrate smooth\n"
    deck = MOLECULES + vibrating + "create_particles all n 0\ncollide none\nrun 2\n"
    assert final_state(run, deck + MODEL + "run 0\n" + vibrating + "run 1")["evib"].all()


def test_the_first_guess_of_vremax_is_made_once_for_each_collide(run):
    def attempts(change):
        deck = box() + MODEL + f"create_particles all n 0\nrun 1\n{change}\nrun 20"
        return totals(simulate(run, deck), "Collide attempts")[1]

    unchanged = attempts("")
    assert attempts("mixture all temp 27315") == attempts("mixture all temp 0") == unchanged
    assert attempts("mixture all temp 27315\n" + MODEL) > 8 * unchanged


@pytest.mark.parametrize(("choice", "by_flux"), [("yes", True), ("no", False)])
def test_perspecies_chooses_between_fluxes_and_fractions(run, choice, by_flux):
    deck = box((20, 2, 2), "o p p", "Ar He") + "mixture all Ar frac 0.75 nrho 7e25\n"
    species = final_state(run, deck + f"fix in emit/face all xlo perspecies {choice}\nrun 2")[
        "species"
    ]
    speeds = [math.sqrt(BOLTZMANN * 273.15 / (2 * math.pi * g.mass)) for g in (ARGON, HELIUM)]
    fluxes = np.array([0.75, 0.25]) * speeds * 7e25 * 4e-10 * 2 * 7e-9 / 7e6
    assert abs(len(species) - fluxes.sum()) < 16
    helium = fluxes[1] if by_flux else len(species) / 4
    assert abs(species.sum() - helium) < 4 * math.sqrt(helium)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_fixed_inflow_is_shared_by_cell_face_among_the_faces_that_gas_can_cross(run, ranks):
    deck = """seed 1
        dimension 2
        boundary o o p
        create_box 0 1 0 1 -0.5 0.5
        create_grid 40 4 1
        species gas.species Ar
        mixture all vstream 1000 1000 0 temp 10
        fix in emit/face all all n 440 perspecies no
        timestep 1e-15
        run 1
    """
    x, y, _ = final_state(run, deck, ranks=ranks)["x"].T
    assert np.bincount((y[x < 1e-9] * 4).astype(int)).tolist() == [10] * 4
    assert np.bincount((x[y < 1e-9] * 40).astype(int)).tolist() == [10] * 40


def test_a_species_that_cannot_cross_against_the_stream_stays_out(run):
    deck = box((9, 1, 1), "o p p", "He Ar") + "mixture all vstream -1500 0 0\n"
    state = final_state(run, deck + "fix in emit/face all xlo n 50 perspecies no\nrun 1")
    assert state["species"].tolist() == [0] * 50


def test_an_inlet_counts_from_the_last_run_with_pre_yes(run):
    deck = box(boundary="o p p") + "fix in emit/face all xlo n 7 perspecies no\n"
    result = simulate(run, deck + "stats_style step f_in[*]\nrun 2\nrun 2 pre no\nrun 2")
    rows = [[*table["f_in[1]"], *table["f_in[2]"]] for table in result.printed_tables()]
    assert rows == [[0, 7, 0, 14], [7, 7, 14, 28], [7, 7, 0, 14]]


def test_fractions_that_fall_short_of_one_thin_an_inflow(run):
    deck = box((9, 1, 1), "o p p", "Ar He") + "mixture all vstream 1000 0 0 temp 0 nrho 7e24\n"
    deck += "mixture all Ar He frac 0.25\nfix in emit/face all xlo\nrun 1"
    assert np.bincount(final_state(run, deck)["species"]).tolist() == [175, 175]


def test_a_later_run_starts_by_repeating_the_collisions_but_not_the_bounces(run):
    deck = box() + MODEL + "create_particles all n 0\nstats_style step ncoll nbound\nrun 5\nrun 1"
    first, second = simulate(run, deck).printed_tables()
    assert second["Ncoll"][0] == first["Ncoll"][-1] > 0
    assert second["Nbound"][0] == 0 < first["Nbound"][-1]


def test_a_run_of_no_steps_does_not_disturb_the_continuation_of_a_run(run):
    settings = MODEL + "fix heat temp/rescale 1 300 900\n"
    whole = final_state(run, box() + settings + "create_particles all n 0\nrestart 4 at\nrun 7")
    assert_same_bits(final_state(run, f"read_restart at.4\n{settings}run 0\nrun 7 upto"), whole)


THREE = box((2, 2, 2), species="Ar N2 He")
SHARES = """mixture fill Ar frac 0.5
    mixture fill N2 frac 0.3
    mixture fill He frac 0.2
    create_particles fill n 4000
    compute each grid all species n
    compute counts reduce sum c_each[*]
"""


def row(result, number=-1):
    """The last row of a run."""
    return np.array([column[-1] for column in result.tables("stats")[number].values()])


def test_a_fraction_without_species_is_ignored(run):
    deck = THREE + SHARES + "stats_style c_counts[*]\nrun 0"
    plain = simulate(run, deck, output=True)
    result = simulate(run, deck.replace("create_p", "mixture fill frac 0.1\ncreate_p"), output=True)
    assert row(result).tolist() == row(plain).tolist()
    np.testing.assert_allclose(row(result), [2000, 1200, 800], atol=130)
    assert "frac is ignored" in result.warnings[0]


def test_rounded_fractions_may_exceed_one(run):
    result = simulate(run, THREE + "mixture m Ar N2 He frac 0.3333334\ncreate_particles m n 9")
    assert result.lines("Created 9 particles")


def test_groups_come_in_spartas_order(run):
    ar, n2, he = range(3)
    cases = [
        (["Ar N2", "N2 group SELF", "group SELF"], [[ar], [n2]]),
        (["Ar N2", "N2 group SELF", "Ar group SELF"], [[n2], [ar]]),
        (["Ar group N2", "Ar N2 group SELF"], [[n2], [ar]]),
        (["He group a", "Ar group b", "N2 He group c"], [[ar], [n2, he]]),
        (["He group a", "Ar", "N2 group b group a"], [[he, n2], [ar]]),
    ]
    deck = THREE + SHARES + "stats_style c_counts[*]\nrun 0\n"
    for number, (lines, _) in enumerate(cases):
        deck += "".join(f"mixture m{number} {line}\n" for line in lines)
        deck += f"compute g{number} grid all m{number} n\n"
        deck += f"compute r{number} reduce sum c_g{number}[*]\nstats_style c_r{number}[*]\nrun 0\n"
    result = simulate(run, deck, output=True)
    for number, (lines, groups) in enumerate(cases):
        wanted = [row(result, 0)[group].sum() for group in groups]
        assert row(result, number + 1).tolist() == wanted, lines


@pytest.mark.quick
def test_a_groups_fraction_is_of_its_mixture(run, backend):
    deck = box((1, 1, 1), species="Ar N2 He") + SHARES
    deck += """mixture heavy Ar N2 group SELF
        compute g grid all heavy nfrac massfrac
        compute r reduce sum c_g[*]
        stats_style c_counts[1*2] c_r[*]
        run 0"""
    values = row(simulate(run, deck, backend=backend, output=True))
    counts = values[:2]
    masses = counts * [ARGON.mass, NITROGEN.mass]
    np.testing.assert_allclose(values[2::2], counts / counts.sum())
    np.testing.assert_allclose(values[3::2], masses / masses.sum())


def test_air_stands_for_three_species(run, tmp_path):
    rows = (f"{name} 1 2e-26 0 0 0 0 0 1 0\n" for name in ("NO", "O", "N", "Ar"))
    (tmp_path / "gas.species").write_text("".join(rows))
    result = simulate(run, box(species="air Ar"), output=True)
    assert result.dataset("particles/species_names").tolist() == [b"N", b"O", b"NO", b"Ar"]


def test_reset_timestep_sets_the_time_too(run):
    deck = f"""reset_timestep 7
        {box()}stats_style step time
        timestep 1e-5
        run 100
        reset_timestep 0
        variable t equal time
        fix h halt 1 v_t > 4.95e-4 error continue
        run 100
        unfix h
        reset_timestep 200
        timestep 1e-3
        timestep 1e-6
        run 10
        timestep 1e-5
        run 10"""
    result = simulate(run, deck, output=True)
    ends = [row(result, number) for number in range(4)]
    np.testing.assert_allclose(ends, [[100, 1e-3], [50, 5e-4], [210, 2.1e-4], [220, 3.1e-4]])


def test_stats_style_forgets_only_the_formats_of_single_columns(run):
    deck = """stats_style step dt
        stats_modify format 2 %.1e format float %.3f
        run 0
        stats_style step vol nscheckave
        run 0"""
    result = simulate(run, box() + deck)
    assert result.lines("       0 ") == ["       0 7.0e-09 ", "       0 0.000 0.000 "]
    assert result.lines("Step Volume Nschckave")


def test_fix_balance_reports_its_last_rebalancing(run):
    deck = """region left block INF 4e-5 INF INF INF INF
        create_particles all n 0 region left
        fix b balance 1 1.5 rcb part
        stats_style f_b f_b[*]
        stats 1
        timestep 1e-20
        run 3"""
    result = simulate(run, box((8, 1, 1)) + deck, ranks=2, output=True)
    table = np.transpose(list(result.tables("stats")[0].values()))
    assert table.tolist() == [[2, 40, 2, 0], *3 * [[1, 20, 2, 1]]]


def test_a_setting_without_effect_is_mentioned_once(run):
    deck = """package kokkos comm serial
        suffix kk
        global gridcut 0 comm/sort yes optmove yes particle/reorder 5 particle/reorder 0
        create_box 0 1 0 1 0 1
        create_grid 2 2 2 block * * *
        balance_grid stride xyz
        fix b balance 9 1.1 rcb time axes x
        clear
    """
    notes = run("sparta_scan", 2 * deck).lines("NOTE: ")
    words = [
        "package",
        "suffix",
        "gridcut",
        "comm/sort",
        "optmove",
        "reorder",
        "create_grid",
        "style",
        "time",
        "axes",
    ]
    for word, note in zip(words, notes, strict=True):
        assert word in note.partition(" has no effect: ")[0]
    assert not simulate(run, box() + "global particle/reorder 5\nbalance_grid rcb part").lines(
        "NOTE"
    )


def test_one_factor_scales_lone_particles_too(run, backend):
    """SPARTA's mean over four seeds is 636 K; leaving them alone gives 393 K."""
    deck = """seed 1
        boundary p p p
        create_box 0 0.01 0 0.01 0 0.01
        create_grid 15 15 15
        species gas.species Ar
        mixture all temp 300
        create_particles all n 2000
        fix t temp/rescale 10 900 900 ave yes
        compute T temp
        stats_style c_T
        timestep 2e-6
        run 100"""
    assert row(simulate(run, deck, output=True, backend=backend)) == pytest.approx([636], abs=40)


def test_averages_are_not_read_off_their_schedule(run):
    deck = box() + "create_particles all n 0\ncompute g grid all all n\n"
    deck += "fix a ave/grid all 1 4 10 c_g[1]\n"
    for reader in (
        "dump d grid all 3 d f_a\n",
        "compute r reduce sum f_a\nstats_style c_r\nstats 3\n",
    ):
        assert "multiples of 10" in simulate(run, deck + reader + "run 20", status=1).error
