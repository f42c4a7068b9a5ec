/* The dot product of a team kernel's rows, in two steps. A kernel without a reduction starts its
 * teams in the order of their rows, which keeps what they share in the cache; a reduction would
 * stride through the rows instead. */
#ifndef FEM_OPERATORS_TEAM_ENERGIES_H
#define FEM_OPERATORS_TEAM_ENERGIES_H

#include <quern/team.h>
#include <quern/view.h>

QN_BEGIN_C

/* Local. Borrows the executor's workspace, for one number from each team. */
qn_status fem_energies_borrow(qn_exec *exec, int64_t teams, qn_f64_1d *energies) QN_MUST_CHECK;

/* All of a team call it, each thread with its own part. */
QN_KERNEL_INLINE void fem_energies_store(const qn_f64_1d *energies, const qn_team *team,
                                         double energy) {
    qn_team_reduce(team, qn_sum_f64, &energy);
    QN_ONCE_PER_TEAM(team) {
        qn_at(*energies, team->league_rank) = energy;
    }
}

/* Local. The sum goes to device memory. */
qn_status fem_energies_add(qn_exec *exec, qn_const_f64_1d energies, double *sum) QN_MUST_CHECK;

QN_END_C

#endif
