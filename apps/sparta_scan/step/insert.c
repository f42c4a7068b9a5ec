#include "step/insert.h"

#include <inttypes.h>
#include <quern/scan.h>

#include "step/events.h"
#include "step/particles.h"

/* A coordinate in cells. One that is a cell's face but for rounding becomes exactly that. */
static double place_in_grid(const cell_grid *grid, int axis, double x) {
    const double place =
        fmin(fmax((x - grid->lo[axis]) * grid->per_length[axis], 0), grid->cells[axis]);
    return fabs(place - round(place)) < 1e-6 ? round(place) : place;
}

bool find_patch(const simulation *sim, const region *within, int face, source_patch *patch) {
    const cell_grid *grid = &sim->domain.grid;
    patch->face = face;
    for (int axis = 0; axis < 3; axis++) {
        const double lo = within ? within->lo[axis] : -INFINITY;
        const double hi = within ? within->hi[axis] : INFINITY;
        double from = place_in_grid(grid, axis, lo), to = place_in_grid(grid, axis, hi);
        if (axis == grid->dimension) {
            if (lo > 0 || hi < 0) return false;
            from = 0;
            to = 1;
        } else if (face != NO_FACE && axis == face / 2) {
            const double x = face % 2 ? grid->hi[axis] : grid->lo[axis];
            if (lo > x || hi < x) return false;
            from = face % 2 ? grid->cells[axis] - 1 : 0;
            to = from + 1;
        }
        if (from >= to) return false;
        patch->from[axis] = from;
        patch->to[axis] = to;
        patch->cells.lo[axis] = (int64_t)floor(from);
        patch->cells.hi[axis] = (int64_t)ceil(to);
    }
    patch->mine = qn_box_intersection(patch->cells, domain_mine(sim));
    return true;
}

qn_status plan_source(const simulation *sim, int mixture_index, source_plan *plan) {
    const mixture *mix = &sim->gas.mixtures[mixture_index];
    const gas_state state = mixture_state(&sim->gas, mix);
    *plan = (source_plan){.gas = {.members = mix->members,
                                  .temp = state.temp,
                                  .trot = state.trot,
                                  .tvib = state.tvib},
                          .count_key = random_key_now(sim, RANDOM_NEW_COUNTS),
                          .particle_key = random_key_now(sim, RANDOM_NEW_PARTICLES),
                          .tasks_per_cell = 1};
    for (int axis = 0; axis < 3; axis++) plan->gas.stream[axis] = state.stream[axis];
    for (int member = 0; member < mix->members; member++) {
        plan->gas.species[member] = (uint8_t)mix->species[member];
    }
    return mixture_fractions(mix, plan->gas.share);
}

qn_status claim_ids(simulation *sim, double count, int64_t *first) {
    *first = sim->particles.next_id;
    if (!((double)*first + count < 0x1p53)) {
        return qn_fail(QN_BAD_INPUT, "particle ids would pass 2^53; raise fnum");
    }
    sim->particles.next_id += (int64_t)count;
    return QN_OK;
}

qn_status insert_particles(simulation *sim, const source_plan *plan) {
    particle_store *store = &sim->particles;
    const int64_t tasks = qn_box_volume(plan->patch.mine) * plan->tasks_per_cell;
    if (tasks == 0) return QN_OK;
    QN_TRY(qn_view_reserve(sim->exec, &store->new_offsets, tasks + 1));
    const qn_i64_1d counts = qn_view_range(store->new_offsets, 0, tasks);
    const qn_i64_1d offsets = qn_view_range(store->new_offsets, 0, tasks + 1);
    int64_t total;
    QN_TRY(qn_launch(sim->exec, count_new, tasks, *plan, counts));
    QN_TRY(qn_offset_scan_i64(sim->exec, counts.ro, offsets, &total));
    QN_TRY(particles_reserve(sim, store->count + total));
    QN_TRY(qn_launch(sim->exec, draw_new, total, *plan, store->arrays, gas_of(sim),
                     sim->domain.grid, offsets.ro, store->count));
    store->count += total;
    return QN_OK;
}

double patch_local_weight(const source_patch *patch) {
    double weight = 1;
    for (int axis = 0; axis < 3; axis++) {
        weight *= fmax(fmin(patch->to[axis], (double)patch->mine.hi[axis]) -
                           fmax(patch->from[axis], (double)patch->mine.lo[axis]),
                       0);
    }
    return weight;
}

static qn_status fill_patch(simulation *sim, int mixture_index, const region *within,
                            int64_t wanted, int64_t *created) {
    source_plan plan;
    QN_TRY(plan_source(sim, mixture_index, &plan));
    if (!find_patch(sim, within, NO_FACE, &plan.patch)) {
        return qn_fail(QN_BAD_INPUT, "the region has no volume within the box");
    }
    const double weight = patch_weight(&plan.patch);
    const double nrho = mixture_state(&sim->gas, &sim->gas.mixtures[mixture_index]).nrho;
    const double natural = nrho * weight * sim->domain.grid.cell_volume / sim->gas.fnum;
    const double total = wanted ? (double)wanted : floor(natural * (1 + 1e-14));
    plan.density = total / weight;
    QN_TRY(particles_require_room(sim, plan.density * patch_local_weight(&plan.patch)));
    QN_TRY(claim_ids(sim, total, &plan.first_id));
    plan.has_quota = true;
    plan.quota.end = (int64_t)total;

    const int64_t before = sim->particles.count;
    QN_TRY(insert_particles(sim, &plan));
    QN_TRY(qn_view_resize(sim->exec, &sim->particles.new_offsets, 1));
    particles_changed(sim);
    *created = qn_comm_reduce_i64(sim->comm, QN_OP_SUM, sim->particles.count - before);
    if (*created == plan.quota.end) return QN_OK;
    return qn_fail(QN_CHECK_FAILED, "%" PRId64 " particles were created in place of %" PRId64,
                   *created, plan.quota.end);
}

qn_status create_particles_command(void *state, qn_args *args) {
    simulation *sim = state;
    QN_TRY(require_grid(sim, args));
    QN_TRY(require_seed(sim, args));
    const int mixture_index = gas_arg_mixture(&sim->gas, args);
    (void)qn_arg_choice(args, "create_particles style", "n");
    const int64_t wanted = qn_arg_int(args, "particle count", 0, INT64_MAX);
    const region *within = NULL;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "region")) {
            within = named_arg_existing(sim->domain.regions, args, "region");
        } else if (qn_arg_is(args, "global") || qn_arg_is(args, "cut")) {
            (void)qn_arg_yes_no(args, "flag");
        } else if (!qn_arg_is(args, "twopass")) {
            qn_arg_unknown(args, "create_particles keyword");
        }
    }
    QN_TRY(qn_args_end(args));
    int64_t created = 0;
    QN_TRY(fill_patch(sim, mixture_index, within, wanted, &created));
    qn_print(sim->app, "Created %" PRId64 " particles\n", created);
    return QN_OK;
}
