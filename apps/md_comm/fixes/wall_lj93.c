/* fix wall/lj93: walls with the 9-3 potential, which is that of a half-space of LJ atoms. */
#include <quern/atomic.h>

#include "fixes/styles.h"
#include "fixes/walls.h"

typedef struct {
    md_subjects of;
    int count;
    md_wall wall[6];
    double epsilon[6], sigma[6], cutoff[6];
    qn_i64_1d trespasser; /* the lowest ID that has been on or behind a wall */
} md_push_from_walls_args;
QN_DECLARE_REDUCE(md_push_from_walls, md_entry);

QN_INLINE double cube(double x) {
    return x * x * x;
}

QN_INLINE double reduced_energy(double s3) {
    return 2.0 / 15 * cube(s3) - s3;
}

QN_REDUCE_KERNEL(md_push_from_walls, k, i, sum, md_entry) {
    if (!md_is_subject(&k->of, i)) return;
    double total[3] = {0, 0, 0};
    for (int n = 0; n < k->count; n++) {
        const double r = md_wall_distance(&k->wall[n], &k->of.atoms, i);
        if (r <= 0) qn_atomic_min(&qn_at(k->trespasser, 0), qn_at(k->of.atoms.id, i));
        if (!(r > 0 && r < k->cutoff[n])) continue;
        const double s3 = cube(k->sigma[n] / r), at_cutoff = cube(k->sigma[n] / k->cutoff[n]);
        const double force = k->wall[n].inwards * k->epsilon[n] * (1.2 * cube(s3) - 3 * s3) / r;
        sum->scalar += k->epsilon[n] * (reduced_energy(s3) - reduced_energy(at_cutoff));
        sum->vector[n] -= force;
        total[k->wall[n].axis] += force;
    }
    for (int axis = 0; axis < 3; axis++)
        if (total[axis] != 0) md_add_force(sum, &k->of, i, axis, total[axis]);
}

#if QN_PASS_HOST
#include <inttypes.h>

/* To look for a trespasser, all ranks must wait. So they do at each row of output, and this often.
 */
enum { LOOK_EVERY = 100 };

typedef struct {
    md_fix base;
    md_walls walls;
    md_number epsilon[6], sigma[6];
    double cutoff[6];
    qn_i64_1d trespasser;
} wall_lj93;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    const md_system *sys = context->sys;
    wall_lj93 *fix = self;
    qn_source *source = self;
    for (int n = 0; md_arg_wall(sys, args, &fix->walls); n++) {
        fix->epsilon[n] = md_arg_number(args, "epsilon", 1);
        fix->sigma[n] = md_arg_number(args, "sigma", 1);
        fix->cutoff[n] = qn_arg_positive(args, "cutoff");
    }
    md_arg_wall_keywords(sys, args, true, &fix->walls);
    source->traits = MD_ADDS_FORCES | MD_HAS_ENERGY;
    source->has_scalar = source->extensive = true;
    source->columns = fix->walls.count;
    QN_TRY(qn_view_create(sys->exec, &fix->trespasser, "atom behind a wall", QN_DEVICE, 1));
    return qn_view_fill(sys->exec, fix->trespasser, INT64_MAX);
}

static qn_status refuse_trespasser(const md_system *sys, const wall_lj93 *fix) {
    int64_t id;
    QN_TRY(qn_copy_bytes(sys->exec, &id, QN_HOST, fix->trespasser.data, QN_DEVICE, sizeof id));
    id = qn_comm_reduce_i64(sys->comm, QN_OP_MIN, id);
    if (id == INT64_MAX) return QN_OK;
    const int64_t step = sys->script->clock.step;
    const bool at_first = step == sys->script->run.first;
    return qn_fail(at_first ? QN_BAD_INPUT : QN_CHECK_FAILED,
                   "atom %" PRId64 " is on or behind a wall of fix %s by step %" PRId64 "; %s", id,
                   fix->base.source.id.name, step,
                   at_first ? "move the wall outwards" : "shorten the timestep");
}

static qn_status post_force(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    const wall_lj93 *fix = self;
    md_push_from_walls_args args = {.count = fix->walls.count, .trespasser = fix->trespasser};
    md_entry *entry;
    QN_TRY(md_walls_now(context, &fix->walls, args.wall));
    for (int n = 0; n < args.count; n++) {
        QN_TRY(md_number_now(context, &fix->epsilon[n], &args.epsilon[n]));
        QN_TRY(md_number_now(context, &fix->sigma[n], &args.sigma[n]));
        args.cutoff[n] = fix->cutoff[n];
        if (args.epsilon[n] < 0 || args.sigma[n] < 0)
            return qn_fail(QN_BAD_INPUT, "fix %s has a negative epsilon or sigma",
                           fix->base.source.id.name);
    }
    QN_TRY(md_begin_forcing(context, self, &args.of, &entry));
    QN_TRY(qn_reduce_with(sys->exec, md_push_from_walls, sys->set.count, entry, QN_DEVICE, args));
    const int64_t steps = sys->script->clock.step - sys->script->run.first;
    const bool look = steps % LOOK_EVERY == 0 || qn_thermo_due(sys->script);
    return look ? refuse_trespasser(sys, fix) : QN_OK;
}

static void destroy(qn_context *context, void *self) {
    qn_view_free(context->sys->exec, &((wall_lj93 *)self)->trespasser);
}

const qn_style md_fix_wall_lj93 = {.bytes = sizeof(wall_lj93),
                                   .define = define,
                                   .update = md_update_from_ledger,
                                   .at[MD_POST_FORCE] = post_force,
                                   .destroy = destroy};
#endif
