"""Decks and data files as people write them, right and wrong."""

import shutil

import h5py
import pytest

from apps.sparta_scan.tests.sparta_support import (
    DECKS,
    assert_same_bits,
    box,
    particles,
    simulate,
)

SMALL = (
    box((2, 2, 2), species="Ar N2")
    + """
    collide vss all gas.vss relax variable
    create_particles all n 0
    run 5
"""
)


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ("colide vss all gas.vss", "'collide'"),
        ("react tce air.tce", "react"),
        ("adapt_grid all refine random 0.1 0.1 file cells", "use write_grid"),
        ("read_grid cells", "read_grid"),
        ("read_isurf all 2 2 2 corners 100 ablate", "read_isurf"),
        ("move_surf all trans 1 0 0", "move_surf"),
        ("fix a move/surf all 10 100 trans 1 0 0", "'move/surf' is not supported"),
        ("surf_react a global 0.1 0.1", "surf_react"),
        ("surf_collide a piston 100", "'piston' is not supported"),
        ("fix a adapt 100 all refine particle 10 1", "'adapt' is not supported"),
        ("compute a sonine/grid all all a x 1", "'sonine/grid' is not supported"),
        ("region r cylinder z 0 0 -1 0 1", "radius"),
        ("species missing.species Ar", "missing.species"),
        ("species gas.species Xe", "no row for species Xe"),
        ("mixture m Ar temp abc", "abc"),
        ("global fnum 0", "fnum"),
        ("timestep nan", "nan"),
        ("create_particles all n -5", "particle count"),
        ("species gas.species He\nmixture all Ar He frac 0.6\ncreate_particles all n 9", "above 1"),
        ("mixture all group SELF", "groups of mixture all are fixed"),
        ("mixture m Ar copy other", "copy is not supported"),
        ("fix a balance 5 1.1 rcb part\nfix a halt 5 tlimit > 9", "another style"),
        ("species gas.species He\nmixture m Ar\ncollide vss m gas.vss\nrun 1", "every species"),
        ("stats_style step ncol", "'ncoll'"),
        ("stats_style step c_none\nrun 1", "names no compute"),
        ("compute g grid all all n\nstats_style c_g[1]\nrun 1", "compute reduce"),
        ("compute g grid all all n\ncompute r reduce sum c_g[2]", "from [1] to [1]"),
        ("stats_modify format float %s", "%s"),
        ("fix in emit/face all zlo", "periodic"),
        ("run 1", "needs a wall model"),
        ("dump d particle all 1 no/such/folder id", "no/such/folder"),
        ("restart 10 no/such/folder", "no/such/folder"),
    ],
)
def test_a_bad_command_is_named(run, commands, message):
    boundary = "s r p" if "wall" in message else "r r p"
    error = simulate(run, box(boundary=boundary) + commands, status=1).error
    assert message in error
    assert "in.test:" in error


@pytest.mark.quick
@pytest.mark.parametrize(
    ("deck", "message"),
    [
        ("create_grid 2 2 2", "needs a box"),
        ("boundary o ar p", "axisymmetry"),
        ("create_box 0 1 0 1 0 1\ncreate_grid 2 2 2 levels 2", "level 2 needs a subset"),
        ("create_box 0 1 0 1 0 1\ncreate_grid 2 0 2", "cell count"),
        ("create_box 0 1 1 0 0 1", "yhi must be above ylo"),
        ("create_box 0 1 0 1 0 1\ncreate_grid 2 2 2\nrun 1", "after seed"),
    ],
)
def test_a_bad_set_up_is_named(run, deck, message):
    assert message in run("sparta_scan", deck, status=1).error


@pytest.mark.parametrize(
    "deck",
    [
        "create_box 0 1 0 1 0 1\ncreate_grid 1000000000 1000000000 1000000000",
        box() + "create_particles all n 1000000000000",
        box() + "global fnum 1e-300\ncreate_particles all n 0",
        box(boundary="o o o") + "global fnum 1e-9\nfix in emit/face all all\nrun 1",
        "time_scan 1000000000000 even",
    ],
    ids=["cells", "count", "density", "inflow", "scan"],
)
def test_a_problem_too_big_for_memory_is_refused_before_allocating(run, deck):
    assert "available" in simulate(run, deck, status=3, timeout=10).error


def test_a_fault_in_a_data_file_gives_one_message_on_many_ranks(run, tmp_path):
    (tmp_path / "gas.vss").write_text("# soft spheres\nAr 4.11e-10 0.81 273.15\n")
    error = simulate(run, box() + "collide vss all gas.vss", ranks=3, status=1).error
    assert "gas.vss:2:" in error
    assert "alpha" in error


@pytest.mark.quick
def test_files_as_people_save_them_give_the_clean_result(run, tmp_path):
    def saved(text):
        return (
            b"\xef\xbb\xbf" + text.rstrip().replace(" ", " \t").replace("\n", " \r\n\r\n").encode()
        )

    clean = particles(simulate(run, SMALL, output=True).output)
    for name in ("gas.species", "gas.vss"):
        rows = (DECKS / name).read_text().splitlines()
        (tmp_path / name).write_bytes(saved("\n".join([rows[1], rows[0], rows[3]])))
    assert_same_bits(particles(run("sparta_scan", saved(SMALL), output=True).output), clean)


@pytest.mark.parametrize("name", ["gas.species", "gas.vss"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text.replace(".", ",").encode(), "comma"),
        (lambda text: text.replace("-", "\N{MINUS SIGN}").encode(), "minus"),
        (lambda text: text.encode("utf-16"), "UTF-16"),
    ],
    ids=["comma", "minus", "utf16"],
)
def test_an_ambiguous_data_file_is_refused_with_the_cause(run, tmp_path, name, spoil, cause):
    (tmp_path / name).write_bytes(spoil((DECKS / name).read_text()))
    error = simulate(run, SMALL, status=1).error
    assert name in error
    assert cause in error


def test_tuning_and_accelerator_settings_change_nothing(run):
    tuned = "package kokkos react/retry yes\nsuffix kk\n" + SMALL.replace(
        "collide vss",
        "global gridcut 0.0 comm/sort yes optmove yes particle/reorder 2 mem/limit 1024\n"
        "balance_grid rcb part\ncollide vss/kk",
    ).replace("n 0", "n 0 twopass")
    flags = ["-k", "on", "g", "1", "-sf", "kk", "-pk", "kokkos", "reduction", "atomic"]
    plain = particles(simulate(run, SMALL, output=True).output)
    assert_same_bits(particles(simulate(run, tuned, *flags, output=True).output), plain)


def test_a_real_for_an_integer_is_truncated_with_a_warning(run):
    result = run("sparta_scan", "create_box 0 1 0 1 0 1\ncreate_grid 3.9 2 1")
    assert result.lines("Created 6 child grid cells")
    assert "3.9" in result.warnings[0]


def test_a_damaged_or_foreign_restart_file_is_named(run, tmp_path):
    good, bad = tmp_path / "good", tmp_path / "bad"
    simulate(run, SMALL + "write_restart good")

    def error(ranks=1):
        return run("sparta_scan", "read_restart bad", ranks=ranks, status=1).error

    bad.write_bytes(good.read_bytes()[:3000])
    assert "truncated" in error()
    h5py.File(bad, "w").close()
    assert "restart" in error()
    for name, value in (("particles/x", 1.0), ("particles/species", 9), ("cells/remain", -1)):
        shutil.copy(good, bad)
        with h5py.File(bad, "r+") as file:
            file[name][-1] = value
            del file[name].attrs["crc32"]
        assert f"bad is damaged: impossible /{name}" in error(ranks=2)
