#include "step/balance.h"

#include <inttypes.h>

#include "fixes/fix.h"
#include "kernels/arrange.h"
#include "step/domain.h"
#include "step/lists.h"
#include "step/particles.h"

/* Against a cell's 1, which only decides who gets empty space. */
enum { PARTICLE_WEIGHT = 4096 };

imbalance measure_imbalance(const simulation *sim) {
    const double count = (double)sim->particles.count;
    const double most = qn_comm_reduce_f64(sim->comm, QN_OP_MAX, count);
    const double total = qn_comm_reduce_f64(sim->comm, QN_OP_SUM, count);
    return (imbalance){most, total > 0 ? most * sim->app->ranks / total : 1};
}

static qn_status partition_by_particles(simulation *sim, qn_partition *partition) {
    QN_TRY(lists_sort(sim));
    const int64_t groups = sim->lists.groups;
    qn_i32_1d offsets;
    qn_i64_1d weights;
    QN_TRY(qn_view_mirror_copy(sim->exec, &offsets, sim->lists.offsets, QN_HOST));
    QN_TRY(qn_view_create(sim->exec, &weights, "cell weights", QN_HOST, local_cells(sim)));
    for (int64_t cell = 0; cell < weights.extent[0]; cell++) {
        const int64_t count = qn_at(offsets, (cell + 1) * groups) - qn_at(offsets, cell * groups);
        qn_at(weights, cell) = 1 + PARTICLE_WEIGHT * count;
    }
    QN_TRY(qn_partition_weighted(sim->comm, domain_whole(sim), domain_mine(sim), weights.data,
                                 partition));
    qn_view_free(sim->exec, &weights);
    qn_view_free(sim->exec, &offsets);
    return QN_OK;
}

/* Takes a field from the boxes of `old` to the present ones. */
static qn_status carry_field(simulation *sim, const cell_grid *old, cell_field *field) {
    if (field->extent[1] == 0) return QN_OK;
    qn_exec *exec = sim->exec;
    int64_t rows = grid_local_cells(old);
    qn_i32_1d owner;
    qn_i64_1d number;
    QN_TRY(qn_view_create(exec, &owner, "cell owners", QN_DEVICE, rows));
    QN_TRY(qn_view_create(exec, &number, "cell numbers", QN_DEVICE, rows));
    QN_TRY(qn_launch(exec, find_cell_owners, rows, *old, sim->domain.cuts.ro, owner, number));
    const qn_view_slot columns[] = {QN_VIEW_SLOT(field), QN_VIEW_SLOT(&number)};
    QN_TRY(qn_migrate(sim->particles.migration, columns, 2, &rows, owner.ro));

    cell_field placed = {0};
    QN_TRY(field_fit(sim, &placed, field->origin.label, field->extent[1]));
    QN_TRY(qn_launch(exec, place_cells, rows, sim->domain.grid, placed, field->ro, number.ro));
    qn_view_free(exec, field);
    qn_view_free(exec, &number);
    qn_view_free(exec, &owner);
    *field = placed;
    return QN_OK;
}

static qn_status carry_fixes(simulation *sim, const cell_grid *old, named *fixes) {
    EACH_NAMED(fix, item, fixes) {
        QN_TRY(carry_field(sim, old, &item->values));
        QN_TRY(carry_field(sim, old, &item->sums));
    }
    return QN_OK;
}

qn_status rebalance(simulation *sim, bool by_particles) {
    if (sim->app->ranks == 1) return QN_OK;
    qn_partition partition = {0};
    const int64_t particles = qn_comm_reduce_i64(sim->comm, QN_OP_SUM, sim->particles.count);
    if (by_particles && particles > 0) {
        QN_TRY(partition_by_particles(sim, &partition));
    } else {
        QN_TRY(qn_partition_weighted(sim->comm, domain_whole(sim), domain_mine(sim), NULL,
                                     &partition));
    }
    const cell_grid old = sim->domain.grid;
    sim->torn = true;
    QN_TRY(domain_adopt(sim, &partition));
    QN_TRY(lists_set_groups(sim, sim->lists.groups));
    QN_TRY(particles_go_home(sim));
    QN_TRY(carry_field(sim, &old, &sim->collider.vremax));
    QN_TRY(carry_field(sim, &old, &sim->collider.remain));
    QN_TRY(carry_fixes(sim, &old, sim->fixes));
    QN_TRY(carry_fixes(sim, &old, sim->saved_averages.list));
    sim->torn = false;
    return QN_OK;
}

qn_status take_balance_style(simulation *sim, qn_args *args, bool *by_particles) {
    enum { RCB, STRIDE, CLUMP, BLOCK, RANDOM, PROC, NONE };
    enum { BY_CELLS, BY_PARTICLES, BY_TIME };
    const int style =
        qn_arg_choice(args, "balance style", "rcb|stride|clump|block|random|proc|none");
    const int weight = style == RCB ? qn_arg_choice(args, "weight", "cell|part|time") : BY_CELLS;
    *by_particles = weight != BY_CELLS;
    qn_args_skip(args, style == BLOCK ? 3 : style == STRIDE || style == CLUMP);
    const bool shapes_cuts = qn_args_left(args) > 0;
    while (qn_args_left(args)) {
        (void)qn_arg_choice(args, "balance keyword", "axes|flip");
        qn_args_skip(args, 1);
    }
    QN_TRY(qn_args_end(args));
    if (style != RCB && style != NONE) {
        qn_mention_no_effect(sim->app, "a balance style other than rcb", "it acts as 'rcb cell'");
    }
    if (weight == BY_TIME)
        qn_mention_no_effect(sim->app, "weighing by time", "it acts as 'rcb part'");
    if (shapes_cuts) {
        qn_mention_no_effect(sim->app, "balancing's axes or flip",
                             "the cuts are chosen automatically");
    }
    return QN_OK;
}

qn_status balance_grid_command(void *state, qn_args *args) {
    simulation *sim = state;
    QN_TRY(require_grid(sim, args));
    const bool wanted = strcmp(qn_arg_peek(args, 0), "none") != 0;
    bool by_particles;
    QN_TRY(take_balance_style(sim, args, &by_particles));
    const qn_box before = domain_mine(sim);
    if (wanted) QN_TRY(rebalance(sim, by_particles));
    const int64_t left =
        qn_box_volume(before) - qn_box_volume(qn_box_intersection(before, domain_mine(sim)));
    qn_print(sim->app, "Balance grid migrated %" PRId64 " cells\n",
             qn_comm_reduce_i64(sim->comm, QN_OP_SUM, left));
    return QN_OK;
}
