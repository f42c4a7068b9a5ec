/* md_comm with the fault that MD_FAULT names, for the checks to find. The linker's --wrap sends
 * calls here. Faults that change an atom need the serial or openmp back end. */
#include <stdlib.h>
#include <string.h>

#include <quern/select.h>

#include "md.h"

#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(md_choose_engine);
WRAPPED(md_forward_positions);
WRAPPED(md_reverse_forces);
WRAPPED(md_begin_step);
WRAPPED(md_finish_step);
WRAPPED(md_exchange_atoms);
WRAPPED(qn_select_between);

static bool fault_is(const char *name) {
    const char *fault = getenv("MD_FAULT");
    return fault != NULL && strcmp(fault, name) == 0;
}

static const md_engine *sound;

static qn_status spoiled_advance(md_state *md) {
    if (fault_is("idle advance")) return QN_OK;
    if (fault_is("free flight")) {
        QN_TRY(qn_view_fill(md->exec, md->atoms.f, 0));
        return md_finish_and_begin_step(md);
    }
    QN_TRY(sound->advance(md));
    if (fault_is("kicked lane")) qn_at(md->atoms.now.v, 5, 0) *= 1 + 1e-9;
    if (fault_is("moved lane")) qn_at(md->atoms.now.x, 5, 1) += 1e-11;
    return QN_OK;
}

/* The lists are those of a shorter cutoff. */
static qn_status spoiled_build(md_state *md) {
    const double reach = md->field.alike[MD_LIST2];
    if (fault_is("short lists") && md->clock.step > 0) md->field.alike[MD_LIST2] *= 0.7;
    const qn_status status = sound->build(md);
    md->field.alike[MD_LIST2] = reach;
    return status;
}

const md_engine *__wrap_md_choose_engine(const qn_exec *exec, bool tuned) {
    static md_engine spoiled;
    sound = __real_md_choose_engine(exec, tuned);
    spoiled = *sound;
    spoiled.advance = spoiled_advance;
    spoiled.build = spoiled_build;
    return &spoiled;
}

qn_status __wrap_md_forward_positions(md_state *md) {
    return fault_is("no forward") ? QN_OK : __real_md_forward_positions(md);
}

qn_status __wrap_md_reverse_forces(md_state *md) {
    if (!fault_is("no reverse")) QN_TRY(__real_md_reverse_forces(md));
    for (int64_t i = 0; fault_is("rounded forces") && i < md->atoms.slots; i++)
        qn_at(md->atoms.f, i, 1) = (float)qn_at(md->atoms.f, i, 1);
    return QN_OK;
}

qn_status __wrap_md_begin_step(md_state *md) {
    return fault_is("idle drift") ? qn_view_fill(md->exec, md->atoms.f, 0)
                                  : __real_md_begin_step(md);
}

qn_status __wrap_md_finish_step(md_state *md) {
    if (fault_is("push")) qn_at(md->atoms.now.v, 0, 2) += 1e-6;
    if (fault_is("overflow")) md->run.tally.energy = INFINITY;
    return fault_is("idle kick") ? QN_OK : __real_md_finish_step(md);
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
