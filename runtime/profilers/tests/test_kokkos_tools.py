"""What a Kokkos Tools library is told."""

from collections import Counter

import pytest

DECK = "size 1000\nrun triad dot scan\n"


def events(run, backend):
    tool = {"KOKKOS_TOOLS_LIBS": f"{run.find('echo_tool.so')};unused.so"}
    flags = ["--variant", "portable", "--repeat", 1, "-screen", "none"]
    env = tool | {"KOKKOS_TOOLS_ARGS": "--one two"}
    result = run("runtime_bench", DECK, *flags, backend=backend, env=env)
    return [line.split()[1:] for line in result.lines("TOOL ")]


@pytest.mark.quick
def test_a_tool_hears_of_every_kernel_and_allocation(run, backend):
    told = events(run, backend)
    assert told[:3] == [["init", "20240906"], ["argument", "--one"], ["argument", "two"]]
    assert told[-1] == ["finalize"]

    def counted(what, words):
        return Counter(tuple(event[words]) for event in told if event[0] == what)

    assert counted("begin", slice(1, 3)) == counted("end", slice(1, 3))
    assert {kind for (kind,) in counted("begin", slice(1, 2))} == {"for", "reduce", "scan"}
    assert any("triad" in label for (label,) in counted("begin", slice(3, 4)))
    assert counted("allocate", slice(1, None)) == counted("deallocate", slice(1, None))
    space = "Cuda" if backend == "cuda" else "Host"
    assert any(e[1] == space and e[3] == "8000" for e in told if e[0] == "allocate")


def test_a_missing_tool_is_named(run):
    error = run("runtime_bench", DECK, env={"KOKKOS_TOOLS_LIBS": "absent.so"}, status=1).error
    assert "KOKKOS_TOOLS_LIBS" in error
    assert "absent.so" in error
