import pytest

CONTRACT = {"copy", "triad", "dot", "scan", "fma", "select", "launch"}
EXAMPLES = {"pool", "bitset", "scratch_atomics", "three_levels", "gather", "row_gather", "views"}
MPI = {"mpi_latency", "mpi_bandwidth", "mpi_allreduce"}


@pytest.mark.quick
def test_every_measurement_verifies_in_every_variant(run, backend):
    deck = "size 5003\ncompare all\nrun all\n"
    result = run("runtime_bench", deck, "--repeat", 1, backend=backend)
    assert set(result.foms) >= CONTRACT | EXAMPLES
    assert set(result.checks) >= EXAMPLES | {"triad", "dot", "scan", "select"}
    assert all(value > 0 for value in result.foms.values())
    assert ("triad_vs_native" in result.foms) == (backend != "check")
    assert ("scan_vs_cub" in result.foms) == (backend == "cuda")


@pytest.mark.parametrize(("ranks", "n"), [(2, 4001), (3, 2), (5, 1)])
def test_ranks_share_the_items_and_measure_their_links(run, inputs, ranks, n):
    deck = inputs / "runtime_bench/in.all"
    result = run("runtime_bench", deck, "--repeat", 1, ranks=ranks, vars={"n": n})
    assert set(result.foms) >= CONTRACT | MPI


def test_a_rate_follows_from_the_recorded_samples(run):
    result = run("runtime_bench", "size 100000\nrun triad\n", "--repeat", 3, output=True)
    _, median, _ = sorted(result.dataset("quern/runs/0/phases/triad"))
    assert result.foms["triad"] == pytest.approx(24 * 100000 / median / 1e9, rel=1e-5)


@pytest.mark.parametrize("name", ["scan", "select", "sort_by_key"])
def test_a_wrong_element_fails_its_check(run, name):
    result = run("runtime_bench_spoiled", f"size 1000\nrun {name}\n", status=2)
    assert not result.checks[name].passed
    assert not result.foms


@pytest.mark.parametrize("how", ["idle", "short"])
@pytest.mark.parametrize("name", ["copy", "triad", "axpy", "dot", "gather", "row_gather"])
def test_a_spoiled_kernel_fails_its_check(run, how, name):
    env = {"QUERN_SPOIL": f"{how} {name}"}
    result = run("runtime_bench_spoiled", f"size 5003\nrun {name}\n", env=env, status=2)
    assert not result.checks[name].passed


@pytest.mark.parametrize(
    ("deck", "cause"),
    [("run traid", "did you mean 'triad'"), ("size 0", "size"), ("compare cub", "cub")],
)
def test_a_bad_deck_is_refused(run, deck, cause):
    assert cause in run("runtime_bench", deck, status=1).error
