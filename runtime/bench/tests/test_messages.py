import numpy as np
import pytest

PATTERNS = ("latency", "bandwidth", "halo", "allreduce")


def routes(result):
    rows = map(str.split, result.lines("host ") + result.lines("device "))
    return {(row[0], row[1]) for row in rows}


@pytest.mark.parametrize("ranks", [1, 2, pytest.param(3, marks=pytest.mark.quick), 5])
def test_every_size_is_measured_on_every_transport(run, inputs, backend, ranks):
    deck = inputs / "runtime_bench/in.messages"
    sizes = {"largest": 2047} if ranks < 5 else {"smallest": 300, "largest": 512}
    result = run("runtime_bench", deck, "--repeat", 1, ranks=ranks, backend=backend, vars=sizes)
    powers = range(3, 11) if ranks < 5 else [9]
    assert set(result.foms) == {f"{name}_{2**power}" for name in PATTERNS for power in powers}
    assert all(value > 0 for value in result.foms.values())

    on_device = backend in ("check", "cuda")
    expected = {("device" if on_device else "host", "none")}
    if ranks > 1:
        expected = {("host", "mpi"), ("host", "direct")}
        expected |= {("device", "staged"), ("device", "direct")} if on_device else set()
    assert routes(result) - {("device", "gpu-aware")} == expected
    assert len(result.checks) == len(PATTERNS) * len(routes(result))


def test_the_figures_follow_from_the_recorded_samples(run):
    flags = "--repeat", 3, "--transport", "mpi"
    result = run("runtime_bench", "messages 1048576 1048576\n", *flags, ranks=2, output=True)
    assert routes(result) == {("host", "mpi"), ("host", "direct")}
    table = result.tables("messages")[0]
    for name in PATTERNS:
        seconds = np.median(result.dataset(f"quern/runs/0/phases/{name}_1048576"))
        expected = 1048576 / seconds / 1e9 if name == "bandwidth" else seconds
        assert result.foms[f"{name}_1048576"] == pytest.approx(expected, rel=1e-5)
        assert table[name.title()] == pytest.approx([expected])


def failures(result):
    assert not result.foms
    assert not routes(result)
    return {name for name, check in result.checks.items() if not check.passed}


def test_dropped_messages_fail_their_checks(run):
    env = {"QUERN_SPOIL": "halo"}
    result = run("runtime_bench_spoiled", "messages 8 8\n", ranks=2, env=env, status=2)
    assert failures(result) == set(result.checks) > set(PATTERNS)


def test_one_wrong_item_fails_the_check_of_its_route_alone(run):
    result = run("runtime_bench_spoiled", "messages 64 64\n", ranks=3, backend="check", status=2)
    assert failures(result) == {"allreduce_host_mpi", "allreduce_host_direct"}


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ("4 8", "smallest"),
        ("16 8", "largest"),
        ("8 2147483648", "largest"),
        ("9 15", "power of two"),
    ],
)
def test_bad_sizes_are_refused(run, sizes, cause):
    assert cause in run("runtime_bench", f"messages {sizes}\n", status=1).error
