/* md_comm with the fault that MD_FAULT names, for the checks to find. The linker's --wrap sends
 * calls here. Faults that change an atom need the serial or openmp back end. */
#include <stdlib.h>
#include <string.h>

#include <quern/select.h>

#include "commands/commands.h"
#include "fixes/gains.h"

#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(md_pair_create);
WRAPPED(md_forward_positions);
WRAPPED(md_send_positions);
WRAPPED(md_return_sums);
WRAPPED(md_await_sums);
WRAPPED(md_verlet_begin);
WRAPPED(md_verlet_finish);
WRAPPED(md_exchange_atoms);
WRAPPED(md_close_ledger);
WRAPPED(md_add_bond_forces);
WRAPPED(md_find_partners);
WRAPPED(md_watch_next_step);
WRAPPED(qn_select_between);

static bool fault_is(const char *name) {
    const char *fault = getenv("MD_FAULT");
    return fault != NULL && strcmp(fault, name) == 0;
}

static const md_engine *sound;

static qn_status spoiled_advance(md_pair *pair, const md_verlet *verlet) {
    md_system *sys = pair->sys;
    if (fault_is("idle advance")) return QN_OK;
    if (fault_is("free flight")) {
        QN_TRY(qn_view_fill(sys->exec, sys->atoms.f, 0));
        return md_verlet_finish_and_begin(sys, verlet);
    }
    QN_TRY(sound->advance(pair, verlet));
    if (fault_is("kicked lane")) qn_at(sys->atoms.v, 5, 0) *= 1 + 1e-9;
    if (fault_is("moved lane")) qn_at(sys->atoms.x, 5, 1) += 1e-11;
    return QN_OK;
}

/* The lists are those of a shorter cutoff. */
static qn_status spoiled_build(md_neighbor *lists) {
    const double list2 = lists->request.list2;
    if (fault_is("short lists") && lists->sys->script->clock.step > 0) lists->request.list2 *= 0.7;
    const qn_status status = sound->form->build(lists);
    lists->request.list2 = list2;
    return status;
}

qn_status __wrap_md_pair_create(md_neighbor *lists, bool tuned, md_pair *pair) {
    static md_list_form form;
    static md_engine spoiled;
    QN_TRY(__real_md_pair_create(lists, tuned, pair));
    sound = pair->usual_engine;
    form = *sound->form;
    form.build = spoiled_build;
    spoiled = (md_engine){.form = &form, .forces = sound->forces, .advance = spoiled_advance};
    pair->usual_engine = &spoiled;
    return QN_OK;
}

qn_status __wrap_md_forward_positions(md_ghosts *ghosts) {
    return fault_is("no forward") ? QN_OK : __real_md_forward_positions(ghosts);
}

qn_status __wrap_md_send_positions(md_ghosts *ghosts) {
    return fault_is("no forward") ? QN_OK : __real_md_send_positions(ghosts);
}

qn_status __wrap_md_return_sums(md_ghosts *ghosts, qn_any_view sums) {
    return fault_is("no reverse") ? QN_OK : __real_md_return_sums(ghosts, sums);
}

qn_status __wrap_md_await_sums(md_ghosts *ghosts) {
    const md_system *sys = ghosts->sys;
    if (!fault_is("no reverse")) QN_TRY(__real_md_await_sums(ghosts));
    for (int64_t i = 0; fault_is("rounded forces") && i < sys->set.count; i++)
        qn_at(sys->atoms.f, i, 1) = (float)qn_at(sys->atoms.f, i, 1);
    return QN_OK;
}

qn_status __wrap_md_verlet_begin(const md_system *sys, const md_verlet *verlet) {
    return fault_is("idle drift") ? QN_OK : __real_md_verlet_begin(sys, verlet);
}

qn_status __wrap_md_verlet_finish(const md_system *sys, const md_verlet *verlet) {
    if (fault_is("kick")) qn_at(sys->atoms.v, 0, 2) += 1e-6;
    if (fault_is("overflow")) ((md_state *)sys->script)->tally.energy = INFINITY;
    return fault_is("idle kick") ? QN_OK : __real_md_verlet_finish(sys, verlet);
}

qn_status __wrap_md_exchange_atoms(md_ghosts *ghosts) {
    md_system *sys = ghosts->sys;
    if (fault_is("vanishing atom") && sys->nlocal == sys->natoms) {
        qn_at(sys->atoms.type, 0) = 0;
        sys->nlocal--;
    }
    return __real_md_exchange_atoms(ghosts);
}

qn_status __wrap_md_close_ledger(qn_context *context) {
    QN_TRY(__real_md_close_ledger(context));
    if (fault_is("uncounted work")) context->gains.energy = 0;
    if (fault_is("miscounted impulse")) context->gains.momentum[0] *= 1 + 1e-6;
    return QN_OK;
}

qn_status __wrap_md_add_bond_forces(md_bonds *bonds, const md_neighbor *lists, md_tally *tally) {
    if (fault_is("stiff bonds")) {
        qn_at(bonds->field.by_type, MD_FENE_K, 1) *= 1 + 1e-9;
        QN_TRY(__real_md_add_bond_forces(bonds, lists, tally));
        qn_at(bonds->field.by_type, MD_FENE_K, 1) /= 1 + 1e-9;
        return QN_OK;
    }
    return __real_md_add_bond_forces(bonds, lists, tally);
}

/* Both atoms of a bond forget it, after they have found each other. */
qn_status __wrap_md_find_partners(md_system *sys, md_partner_slots *partners) {
    QN_TRY(__real_md_find_partners(sys, partners));
    if (!fault_is("dropped bond")) return QN_OK;
    int32_t i = 0;
    while (qn_at(partners->slot, i, 0) == i) i++;
    const int32_t j = qn_at(partners->slot, i, 0);
    qn_at(partners->slot, i, 0) = i;
    for (int entry = 0; entry < partners->bonds; entry++)
        if (qn_at(partners->slot, j, entry) == i) qn_at(partners->slot, j, entry) = j;
    return QN_OK;
}

md_watch __wrap_md_watch_next_step(md_neighbor *lists) {
    const md_watch watch = __real_md_watch_next_step(lists);
    return fault_is("no watch") ? (md_watch){0} : watch;
}

qn_status __wrap_qn_select_between(qn_exec *exec, qn_const_f64_strided x, double lo, double hi,
                                   qn_i32_1d list, int64_t *count, qn_space count_space) {
    return __real_qn_select_between(exec, x, fault_is("thin slab") ? (lo + hi) / 2 : lo, hi, list,
                                    count, count_space);
}

int main(int argc, char **argv) {
    const qn_program program = md_program();
    return qn_app_main(&program, argc, argv);
}
