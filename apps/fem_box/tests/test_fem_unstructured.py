"""The older problems on Kershaw and shuffled meshes, against a NumPy model."""

import functools
import itertools
import random
from dataclasses import dataclass, replace

import numpy as np
import pytest
from fem_decks import BUBBLES, DECOMPOSITIONS, PRECONDITIONERS, Case, deck_of, runs_of, solves_of
from fem_model import mesh_points, solve_on

PROBLEMS = ("minife", "fenl", "manufactured")
METHODS = (
    *((operator, "no") for operator in ("csr", "sliced", "stored", "tensor")),
    *((operator, "yes") for operator in ("csr", "sliced", "free")),
)


@dataclass(frozen=True)
class Deformed(Case):
    eps: float = 1
    shuffle: str = "no"

    def commands(self):
        plain = self if self.eps == 1 else replace(self, bubble=(0, 0, 0))
        keywords = f" kershaw {self.eps} shuffle {self.shuffle} order "
        return Case.commands(plain).replace(" order ", keywords)


@functools.cache
def model(problem, size, order, eps):
    return solve_on(problem, mesh_points(size, order, eps, BUBBLES[problem]), order)


def assert_solves_match_the_model(run, cases, *flags, **options):
    solves = solves_of(run("fem_box", deck_of(cases), *flags, **options))
    for case, solve in zip(cases, solves, strict=True):
        answer = model(case.problem, case.size, case.order, case.eps)
        assert solve.residuals[0] == pytest.approx(answer.first_residual, rel=1e-9), case
        assert solve.norm == pytest.approx(answer.norm, rel=1e-8), case
        if case.problem != "minife":
            assert solve.error == pytest.approx(answer.nodal_error, rel=1e-5, abs=1e-8), case
        if case.problem == "manufactured":
            l2_error = solve.printed.checks["l2_error"].value
            assert l2_error == pytest.approx(answer.l2_error, rel=1e-5), case
        if case.problem == "fenl":
            assert len(solve.residuals) <= 5, "with the right Jacobian, Newton needs four steps"


@pytest.mark.parametrize(
    ("variant", "ranks"), [pytest.param("tuned", 2, marks=pytest.mark.quick), ("portable", 1)]
)
def test_every_operator_matches_the_model(run, backend, variant, ranks):
    meshes = [((6, 4, 3), 1, "node"), ((3, 2, 2), 2, "elem")]
    cases = [
        Deformed(problem, *mesh, operator, "jacobi", 1e-12, eps=0.3, shuffle=shuffle)
        for problem, mesh, (operator, shuffle) in itertools.product(PROBLEMS, meshes, METHODS)
        if backend != "check" or (problem == "manufactured" and operator != "stored")
    ]
    assert_solves_match_the_model(run, cases, "--variant", variant, ranks=ranks, backend=backend)


@pytest.mark.parametrize("ranks", [1, 3, 5])
def test_any_mesh_and_method_match_the_model(run, ranks):
    chance = random.Random(ranks)
    cases = []
    for problem, (operator, shuffle), order in itertools.product(PROBLEMS, METHODS, (1, 2)):
        size = tuple(chance.randint(1, 7 // order) for _ in "xyz")
        decompose, precond = chance.choice(DECOMPOSITIONS), chance.choice(PRECONDITIONERS)
        eps = chance.choice((1, 1, 0.8, 0.3, 0.05, 1e-3))
        cases.append(
            Deformed(
                problem, size, order, decompose, operator, precond, 1e-12, 20000, None, eps, shuffle
            )
        )
    for size, decompose in itertools.product([(1, 1, 1), (1, 1, 2)], DECOMPOSITIONS):
        cases.append(Deformed("fenl", size, 1, decompose, "csr", eps=0.3, shuffle="yes"))
    assert_solves_match_the_model(run, cases, ranks=ranks, backend="serial")


def test_shuffling_changes_neither_residuals_nor_the_file(run, inputs):
    given = {"nx": 9, "ny": 6, "nz": 7, "eps": 0.5, "operator": "csr", "precond": "none"}
    deck = inputs / "fem_box/in.manufactured"
    plain, shuffled = (
        run("fem_box", deck, ranks=ranks, vars=given | changes, output=True)
        for ranks, changes in ((1, {}), (3, {"shuffle": "yes", "decompose": "elem"}))
    )
    assert "560 shuffled nodes, kershaw 0.5" in shuffled.lines("Problem")[0]
    points = mesh_points((9, 6, 7), 1, 0.5, (0, 0, 0)).transpose(2, 1, 0, 3).reshape(-1, 3)
    np.testing.assert_allclose(shuffled.dataset("/VTKHDF/Points"), points, rtol=0, atol=1e-15)
    for name in ("/VTKHDF/Points", "/VTKHDF/Connectivity"):
        np.testing.assert_array_equal(shuffled.dataset(name), plain.dataset(name))
    np.testing.assert_allclose(shuffled.dataset("/solution"), plain.dataset("/solution"), atol=1e-8)
    early = [result.dataset("/residuals")[:10] for result in (shuffled, plain)]
    np.testing.assert_allclose(*early, rtol=1e-11)


def test_threads_do_not_change_a_bit_of_a_shuffled_matrix(run):
    case = Deformed("manufactured", (9, 20, 19), 1, "node", "csr", "none", 0, 9, shuffle="yes")
    one, three = (run("fem_box", case.commands(), threads=n, output=True) for n in (1, 3))
    np.testing.assert_array_equal(one.dataset("/solution"), three.dataset("/solution"))


def test_limits_stay_near_the_errors_on_finer_meshes(run):
    """The error outgrows the square of the elements' extent only once they resolve the shear."""
    cases = [
        Deformed(problem, size, operator="stored", eps=eps)
        for problem, size, eps in (
            ("manufactured", (24, 24, 24), 0.3),
            ("manufactured", (12, 12, 12), 0.99),
            ("fenl", (48, 1, 48), 0.3),
            ("fenl", (3, 1, 120), 0.9),
        )
    ]
    for solve in solves_of(run("fem_box", deck_of(cases), backend="serial")):
        error = solve.printed.checks["error"]
        assert error.limit / 10 < error.value < error.limit / 1.5


@pytest.mark.parametrize(
    ("problem", "operator", "fault", "check"),
    [
        ("minife", "stored", "idle fill_linear", "patch_residual"),
        ("manufactured", "csr", "idle lift_values", "error"),
        ("manufactured", "tensor", "short store_factors", "residual_gap"),
    ],
)
def test_a_spoiled_kernel_fails_a_kershaw_run(run, problem, operator, fault, check):
    case = Deformed(problem, (14, 14, 14), 1, "node", operator, "jacobi", 0, 60, eps=0.8)
    result = run("fem_box_spoiled", case.commands(), env={"QUERN_SPOIL": fault}, status=2)
    assert not result.checks[check].passed


def test_the_fixture_passes_its_audit(run, backend):
    meshes = itertools.product([(1, 1, 1), (7, 2, 5)], (1, 2), DECOMPOSITIONS)
    maps = [(1, "yes"), (0.3, "no"), (1e-3, "yes")]
    cases = [
        Deformed("fixture", *mesh, eps=eps, shuffle=shuffle)
        for mesh, (eps, shuffle) in itertools.product(meshes, maps)
    ]
    ranks = {"serial": 5, "check": 2}.get(backend, 1)
    parts = runs_of(run("fem_box", deck_of(cases), ranks=ranks, backend=backend))
    assert [len(part.checks) for part in parts] == [5] * len(cases)


def test_the_decks_take_eps_and_shuffle(run, inputs):
    decks = "".join(f"include {inputs}/fem_box/in.{name}\n" for name in (*PROBLEMS, "fixture"))
    again = "variable eps delete\nvariable eps index 0.3\n"
    again += "variable shuffle delete\nvariable shuffle index yes\n"
    result = run("fem_box", decks + again + decks, vars={"nx": 6, "ny": 4, "nz": 4})
    meshes = [line.split("elements, ")[1] for line in result.lines("Problem")]
    plain, deformed = "175 nodes,", "175 shuffled nodes, kershaw 0.3,"
    assert meshes == [f"{words} decomposed by node" for words in [plain] * 4 + [deformed] * 4]
    norms = [float(line.split(",")[1].split()[-1]) for line in result.lines("CG iterations")]
    expected = [model(problem, (6, 4, 4), 1, eps).norm for eps in (1, 0.3) for problem in PROBLEMS]
    assert norms == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("problem", ["fenl", "manufactured"])
def test_shuffle_alone_gives_an_operator_that_takes_it(run, inputs, problem):
    changes = {"nx": 3, "ny": 2, "nz": 2, "shuffle": "yes"}
    result = run("fem_box", inputs / f"fem_box/in.{problem}", vars=changes)
    assert result.lines("Operator")[0].startswith("Operator csr")
