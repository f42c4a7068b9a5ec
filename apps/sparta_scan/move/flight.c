#include "move/detour.h"

QN_KERNEL_INLINE void fly_or_list(const sp_fly_args *k, int64_t n, bool among_bodies) {
    const sp_flight_plan *plan = &k->plan;
    const int64_t i = plan->backwards ? ((k->count - 1) | (SP_FLIGHT_BLOCK - 1)) - n : n;
    if (n == 0) qn_at(plan->cursors, SP_CURSOR_LEAVING) = 0;
    if (i >= k->count) return;
    sp_flight_form form = sp_flight_form_of(plan);
    form.minds_clearance = among_bodies;
    const sp_straight_path path = sp_fly_straight(plan, i, form);
    if (path.end != SP_NEEDS_DETOUR) {
        sp_note_cell(plan, i, path.end);
        sp_count_move(plan, path.start, path.end);
        return;
    }
    sp_list_detour(plan, i);
}

/* Two kernels of each kind, so that an empty box does not pay for bodies in registers. */
QN_KERNEL(sp_fly, k, n) {
    fly_or_list(k, n, false);
}

QN_KERNEL(sp_fly_among_bodies, k, n) {
    fly_or_list(k, n, true);
}

/* The length of this step's list. The first worker also empties the next step's. */
QN_KERNEL_INLINE int32_t take_list(const sp_flight_plan *plan, int64_t worker) {
    if (worker == 0) qn_at(plan->cursors, 1 - plan->parity) = 0;
    return qn_at(plan->cursors, plan->parity);
}

QN_REDUCE_KERNEL(sp_fly_folds, k, worker, tally, sp_flight_tally) {
    const int32_t listed = take_list(&k->plan, worker);
    for (int64_t place = worker; place < listed; place += k->workers)
        sp_fly_folded(&k->plan, qn_at(k->plan.detours, place), tally);
}

QN_REDUCE_KERNEL(sp_fly_detours, k, worker, tally, sp_flight_tally) {
    const sp_flight_plan *plan = &k->plan;
    const int64_t listed = take_list(plan, worker), entrants = k->entrants.end - k->entrants.begin;
    for (int64_t place = worker; place < listed + entrants; place += k->workers) {
        const bool enters = place >= listed;
        const int64_t i = enters ? k->entrants.begin + place - listed : qn_at(plan->detours, place);
        double left = plan->dt;
        if (enters) {
            qn_random random =
                qn_random_start(plan->entry_key, (uint64_t)qn_at(plan->particles.id, i));
            left *= qn_random_uniform(&random);
        }
        if (enters || !sp_fly_shielded(plan, i)) sp_fly_detour(plan, i, left, enters, tally);
    }
}
