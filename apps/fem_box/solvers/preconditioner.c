#include "solvers/preconditioner.h"

#include <stdio.h>

static bool is_numbered(const fem_preconditioner *preconditioner) {
    return preconditioner->p.plan.levels > 0;
}

qn_status fem_preconditioner_create(const fem_system *system, fem_operator_kind kind,
                                    fem_preconditioner *made) {
    *made = (fem_preconditioner){0};
    return system->space.fixture ? fem_p_multigrid_create(system, &made->p)
                                 : fem_multigrid_create(system, kind, &made->mg);
}

void fem_preconditioner_free(fem_preconditioner *preconditioner) {
    fem_p_multigrid_free(&preconditioner->p);
    fem_multigrid_free(&preconditioner->mg);
}

qn_status fem_preconditioner_update(fem_preconditioner *preconditioner,
                                    const qn_f64_1d spare[FEM_LANCZOS_VECTORS]) {
    return is_numbered(preconditioner) ? fem_p_multigrid_update(&preconditioner->p, spare)
                                       : fem_multigrid_update(&preconditioner->mg);
}

qn_status fem_preconditioner_apply(const fem_preconditioner *preconditioner, qn_const_f64_1d r,
                                   qn_f64_1d z, qn_f64_1d work, double *dot) {
    return is_numbered(preconditioner) ? fem_p_multigrid_cycle(&preconditioner->p, r, z, work, dot)
                                       : fem_multigrid_cycle(&preconditioner->mg, r, z, work, dot);
}

const fem_multigrid *fem_preconditioner_lattice(const fem_preconditioner *preconditioner) {
    return is_numbered(preconditioner) ? &preconditioner->p.bottom.mg : &preconditioner->mg;
}

void fem_preconditioner_describe(const fem_preconditioner *preconditioner,
                                 char text[FEM_CYCLE_TEXT]) {
    const fem_p_multigrid *p = &preconditioner->p;
    const fem_multigrid *lattice = fem_preconditioner_lattice(preconditioner);
    char *next = text, *end = text + FEM_CYCLE_TEXT;
    for (int l = 0; l < p->plan.smoothed; l++)
        next += snprintf(next, (size_t)(end - next), "%d Schwarz sweep(s) at order %d%s",
                         p->level[l].smoothing.sweeps, p->plan.order[l],
                         lattice->levels > 0 ? ", " : "");
    if (lattice->levels > 0)
        snprintf(next, (size_t)(end - next), "%s%d level(s), %d sweep(s) each way on the finest",
                 is_numbered(preconditioner) ? "hex8 in lattice order: " : "", lattice->levels,
                 lattice->smoothing.sweeps);
}
