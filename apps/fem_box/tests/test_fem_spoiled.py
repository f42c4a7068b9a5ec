"""A run fails if any of its timed kernels is spoiled, even with a fixed number of iterations."""

import pytest

from apps.fem_box.tests.fem_decks import BakeOff, Case

CSR = Case("minife", (12, 12, 12), operator="csr", precond="none", tol=0, maxit=8)
SLICED = Case("minife", (12, 12, 12), operator="sliced", precond="none", tol=0, maxit=8)
STORED = Case("manufactured", (12, 12, 12), operator="stored", precond="jacobi", tol=0, maxit=8)
CYCLES = Case("minife", (24, 24, 24), tol=0, maxit=3)
CONVERGED = Case("minife", (12, 12, 12))
NEWTON = Case("fenl", (8, 8, 8))
BAKE_OFF = BakeOff(4, 3, (6, 2, 2), tol=0, maxit=8)


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        (CSR, "idle assemble_hex8"),
        (CSR, "idle fix_rows"),
        (CSR, "idle tuned_product"),
        (CSR, "idle cg_direction"),
        (CSR, "short cg_direction"),
        (CSR, "idle cg_residual"),
        (CSR, "short cg_residual"),
        (CSR, "idle cg_scalars"),
        (SLICED, "idle assemble_searching_hex8"),
        (SLICED, "short sliced_product"),
        (STORED, "short assemble_hex8"),
        (STORED, "idle cg_jacobi_direction"),
        (STORED, "idle cg_jacobi_residual"),
        (STORED, "idle invert_diagonal"),
        (CYCLES, "idle assemble_bands"),
        (CYCLES, "idle last_sweep"),
        (CYCLES, "idle restrict_lines"),
        (CYCLES, "idle prolong_lines"),
        (CONVERGED, "idle cg_residual"),
        (CONVERGED, "idle cg_scalars"),
        (Case("fenl", (8, 8, 8), operator="csr"), "idle tuned_product"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.problem,
)
def test_a_spoiled_kernel_fails_the_run(run, case, fault):
    result = run("fem_box_spoiled", case.commands(), env={"QUERN_SPOIL": fault}, status=2)
    assert not result.foms


@pytest.mark.parametrize(
    ("case", "fault", "backend"),
    [
        (CYCLES, "idle restrict_padded", "serial"),
        (CYCLES, "idle shell_product", "serial"),
        (CSR, "short csr_product", "check"),
        (SLICED, "idle flag_slices", "check"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.problem,
)
def test_a_spoiled_kernel_of_several_ranks_fails_the_run(run, case, fault, backend):
    spoil = {"QUERN_SPOIL": fault}
    run("fem_box_spoiled", case.commands(), env=spoil, ranks=2, backend=backend, status=2)


@pytest.mark.parametrize("case", [CSR, CYCLES, NEWTON, BAKE_OFF, Case("fixture", (4, 4, 4))])
def test_a_dropped_halo_fails_the_run(run, case):
    run("fem_box_spoiled", case.commands(), ranks=2)
    run("fem_box_spoiled", case.commands(), env={"QUERN_SPOIL": "halo"}, ranks=2, status=2)


@pytest.mark.parametrize(
    ("fault", "variant", "check"),
    [
        ("idle bake_off_residual", "tuned", "operator_gap"),
        ("idle bake_off_error", "tuned", "l2_error"),
        ("idle tuned_tensor", "tuned", "operator_gap"),
        ("short store_factors", "tuned", "operator_gap"),
        ("short add_slots", "portable", "symmetry_gap"),
        ("short add_element_energies", "portable", "energy_gap"),
        ("short invert_tensor_diagonal", "tuned", "diagonal_gap"),
        ("short cg_jacobi_direction", "tuned", "orthogonality"),
    ],
)
def test_a_spoiled_kernel_fails_a_bake_off_run(run, fault, variant, check):
    spoil = {"QUERN_SPOIL": fault}
    result = run("fem_box_spoiled", BAKE_OFF.commands(), "--variant", variant, env=spoil, status=2)
    assert not result.checks[check].passed


@pytest.mark.parametrize(
    ("case", "fault", "check"),
    [
        (STORED, "short cg_jacobi_direction", "orthogonality"),
        (STORED, "idle lift_values", "boundary_gap"),
        (STORED, "idle squared_error", "l2_error"),
        (STORED, "idle mark_lone_nodes", "diagonal_gap"),
        (CONVERGED, "idle smooth_arch", "cycle_error"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.problem,
)
def test_a_fault_that_leaves_the_residual_true_has_its_check(run, case, fault, check):
    result = run("fem_box_spoiled", case.commands(), env={"QUERN_SPOIL": fault}, status=2)
    assert not result.checks[check].passed
