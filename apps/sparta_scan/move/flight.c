#include "move/detour.h"

QN_KERNEL(sp_fly, k, n) {
    const sp_flight_plan *plan = &k->plan;
    const int64_t i = plan->backwards ? ((k->count - 1) | (SP_FLIGHT_BLOCK - 1)) - n : n;
    if (n == 0) qn_at(plan->cursors, SP_CURSOR_LEAVING) = 0;
    if (i >= k->count) return;
    const sp_straight_path path = sp_fly_straight(plan, i, sp_flight_form_of(plan));
    if (path.end != SP_NEEDS_DETOUR) {
        sp_note_cell(plan, i, path.end);
        sp_count_move(plan, path.start, path.end);
        return;
    }
    const int32_t place = qn_atomic_add(&qn_at(plan->cursors, plan->parity), 1);
    qn_at(plan->detours, place) = (int32_t)i;
}

QN_REDUCE_KERNEL(sp_fly_detours, k, worker, tally, sp_flight_tally) {
    const sp_flight_plan *plan = &k->plan;
    const int32_t listed = qn_at(plan->cursors, plan->parity);
    if (worker == 0) qn_at(plan->cursors, 1 - plan->parity) = 0;
    for (int64_t place = worker; place < listed; place += k->workers) {
        const int32_t i = qn_at(plan->detours, place);
        if (!sp_fly_shielded(plan, i)) sp_fly_detour(plan, i, plan->dt, false, tally);
    }
}

QN_REDUCE_KERNEL(sp_fly_in, k, i, tally, sp_flight_tally) {
    qn_random random = qn_random_start(k->entry_key, (uint64_t)qn_at(k->particles.id, i));
    sp_fly_detour(k, i, k->dt * qn_random_uniform(&random), true, tally);
}
