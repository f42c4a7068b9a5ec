"""Threads and cores, from the real affinity masks."""

import os

import pytest

CPUS = sorted(os.sched_getaffinity(0))[:2]
pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="needs two cores")


def place(run, ranks, *flags, cpus=CPUS, **env):
    """The threads a rank, the warnings about cores, and each rank's recorded CPUs."""
    result = run(
        "harness_probe",
        "check a 1 0\n",
        *flags,
        ranks=ranks,
        prefix=["taskset", "-c", ",".join(map(str, cpus))],
        env={"OMP_NUM_THREADS": None, "OMP_PROC_BIND": None, "OMP_PLACES": None, **env},
        output=True,
    )
    binding = [cpus.decode() for cpus in result.dataset("quern/machine/binding")]
    return (
        int(result.lines("  threads:")[0].split()[1]),
        result.lines("WARNING"),
        binding,
    )


@pytest.mark.parametrize(("ranks", "threads"), [(1, 2), (2, 1)])
def test_the_default_is_the_ranks_share_and_draws_no_warning(run, ranks, threads):
    assert place(run, ranks)[:2] == (threads, [])


def test_binding_threads_does_not_hide_the_other_cores(run):
    assert place(run, 1, OMP_PROC_BIND="true")[:2] == (2, [])


def test_ranks_that_bind_themselves_to_one_core_are_told_once(run):
    _, (warning,), binding = place(run, 2, OMP_PROC_BIND="true", OMP_PLACES="threads")
    assert f"2 threads of 2 ranks share 1 core (CPU {CPUS[0]})" in warning
    assert "mpirun" in warning
    assert binding == [str(CPUS[0])] * 2


def test_the_flag_wins_over_the_environment(run):
    assert place(run, 1, OMP_NUM_THREADS=1)[:2] == (1, [])
    threads, (warning,), _ = place(run, 1, "--threads", 3, OMP_NUM_THREADS=1)
    assert threads == 3
    assert "3 threads of 1 rank share 2 cores" in warning
