/* md_comm with the fault that MD_FAULT names, for the checks to find. The linker's --wrap sends
 * calls here. For the serial and openmp back ends. */
#include <stdlib.h>
#include <string.h>

#include <quern/select.h>

#include "md.h"

__typeof__(md_reverse_forces) __real_md_reverse_forces, __wrap_md_reverse_forces;
__typeof__(md_finish_step) __real_md_finish_step, __wrap_md_finish_step;
__typeof__(md_exchange_atoms) __real_md_exchange_atoms, __wrap_md_exchange_atoms;
__typeof__(qn_select_between) __real_qn_select_between, __wrap_qn_select_between;

static bool fault_is(const char *name) {
    const char *fault = getenv("MD_FAULT");
    return fault != NULL && strcmp(fault, name) == 0;
}

qn_status __wrap_md_reverse_forces(md_state *md) {
    if (!fault_is("no reverse")) QN_TRY(__real_md_reverse_forces(md));
    for (int64_t i = 0; fault_is("rounded forces") && i < md->atoms.slots; i++)
        qn_at(md->atoms.f, i, 1) = (float)qn_at(md->atoms.f, i, 1);
    return QN_OK;
}

qn_status __wrap_md_finish_step(md_state *md) {
    if (fault_is("push")) qn_at(md->atoms.now.v, 0, 2) += 1e-6;
    if (fault_is("overflow")) md->run.tally.energy = INFINITY;
    return __real_md_finish_step(md);
}

qn_status __wrap_md_exchange_atoms(md_state *md) {
    if (fault_is("vanishing atom") && md->atoms.count == md->atoms.total) {
        qn_at(md->atoms.now.type, 0) = 0;
        md->atoms.count--;
    }
    return __real_md_exchange_atoms(md);
}

qn_status __wrap_qn_select_between(qn_exec *exec, qn_const_f64_strided x, double lo, double hi,
                                   qn_i32_1d list, int64_t *count, qn_space count_space) {
    return __real_qn_select_between(exec, x, fault_is("thin slab") ? (lo + hi) / 2 : lo, hi, list,
                                    count, count_space);
}
