/* fix langevin: a heat bath, as a drag and random kicks (system/langevin.h). The kicks depend on
 * the seed, the step and the atom's ID alone. */
#include "fixes/bias.h"
#include "fixes/gains.h"
#include "fixes/styles.h"

typedef struct {
    md_subjects of;
    md_langevin bath;
    int64_t slots;
    md_bias bias;
    double mean[3]; /* of the noise, if that is to sum to zero */
    qn_f64_2d kept; /* the forces, for a tally */
} md_add_bath_args, md_sum_noise_args, md_bath_power_args;
QN_DECLARE_REDUCE(md_add_bath, md_entry);
QN_DECLARE_REDUCE(md_sum_noise, md_added);
QN_DECLARE_REDUCE(md_bath_power, qn_sum_f64);

QN_REDUCE_KERNEL(md_add_bath, k, n, sum, md_entry) {
    const md_slots slots = md_pack_of_slots(n, k->slots);
    const md_vectors v = md_load_vectors(&k->of.atoms.v, slots);
    const md_vectors thermal = {v.x - k->bias.drift[0], v.y - k->bias.drift[1],
                                v.z - k->bias.drift[2]};
    const md_vectors found =
        md_langevin_force(&k->bath, &k->of.atoms, k->of.verlet.mask, slots, thermal);
    const qn_pack force[3] = {found.x, found.y, found.z};
    for (int lane = 0; lane < slots.count; lane++) {
        const int64_t i = slots.first + lane;
        if (!md_is_subject(&k->of, i)) continue;
        for (int axis = 0; axis < 3; axis++) {
            const double added =
                k->bias.ignores[axis] ? 0 : qn_pack_lane(force[axis], lane) - k->mean[axis];
            md_add_force(sum, &k->of, i, axis, added);
            if (k->kept.data) qn_at(k->kept, i, axis) = added;
        }
    }
}

/* The power counts the atoms. */
QN_REDUCE_KERNEL(md_sum_noise, k, n, sum, md_added) {
    const md_slots slots = md_pack_of_slots(n, k->slots);
    const md_vectors rest = {qn_pack_of(0), qn_pack_of(0), qn_pack_of(0)};
    const md_vectors noise =
        md_langevin_force(&k->bath, &k->of.atoms, k->of.verlet.mask, slots, rest);
    sum->force[0] += qn_pack_sum(noise.x);
    sum->force[1] += qn_pack_sum(noise.y);
    sum->force[2] += qn_pack_sum(noise.z);
    for (int lane = 0; lane < slots.count; lane++)
        sum->power += md_is_subject(&k->of, slots.first + lane);
}

QN_REDUCE_KERNEL(md_bath_power, k, i, power, qn_sum_f64) {
    if (md_kick_of(&k->of.verlet, &k->of.atoms, i) == 0) return; /* as in a fused step */
    for (int axis = 0; md_is_subject(&k->of, i) && axis < 3; axis++)
        *power += qn_at(k->kept, i, axis) * qn_at(k->of.atoms.v, i, axis);
}

typedef struct {
    qn_const_f64_1d work;
} md_sum_work_args;
QN_DECLARE_REDUCE(md_sum_work, qn_sum_f64);

QN_SIMD_REDUCE_KERNEL(md_sum_work, k, i, sum, qn_sum_f64) {
    *sum += qn_at(k->work, i);
}

#if QN_PASS_HOST
typedef struct {
    md_fix base;
    md_target_temperature target;
    double damp, damp_ratio[MD_TYPE_LIMIT + 1];
    int64_t seed;
    bool tallies, sums_to_zero;

    md_langevin bath;
    qn_f64_2d kept;
    double work, last_work; /* on this rank, in this run's steps that were not fused */
} langevin;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    const md_system *sys = context->sys;
    langevin *fix = self;
    qn_source *source = self;
    source->traits = MD_ADDS_FORCES | MD_COUPLES;
    source->has_scalar = source->extensive = true;
    fix->target = md_arg_target(args);
    fix->damp = qn_arg_positive(args, "damping time");
    fix->seed = qn_arg_int(args, "seed", 1, INT32_MAX);
    for (int type = 1; type <= sys->types; type++) fix->damp_ratio[type] = 1;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "scale")) {
            const int type = md_arg_type(args, &sys->labels, sys->types);
            fix->damp_ratio[type] = qn_arg_positive(args, "ratio");
        } else if (qn_arg_is(args, "tally")) {
            fix->tallies = qn_arg_yes_no(args, "tally");
        } else if (qn_arg_is(args, "zero")) {
            fix->sums_to_zero = qn_arg_yes_no(args, "zero");
        } else if (qn_find_choice(qn_arg_peek(args, 0), "omega|angmom|gjf") >= 0) {
            qn_arg_only(args, qn_arg_word(args, "keyword"), false);
        } else {
            qn_arg_unknown(args, "keyword");
        }
    }
    QN_TRY(qn_args_end(args));
    QN_TRY(md_take_temperature(context, &fix->base));
    if (!fix->tallies) return QN_OK;
    return qn_columns_add(&context->sys->set, QN_FIELD(&fix->kept), "bath's forces", 3, 0);
}

static qn_status load_constants(const md_system *sys, langevin *fix) {
    const md_units *units = &sys->units;
    const double dt = sys->script->clock.dt;
    const int64_t row = QN_MAX(sys->types + 1, QN_MAX_PACK);
    double table[2 * (MD_TYPE_LIMIT + 1)] = {0};
    if (dt == 0) return qn_fail(QN_BAD_INPUT, "fix langevin needs a timestep above zero");
    for (int type = 1; type <= sys->types; type++) {
        const double mass = sys->style == MD_SPHERES ? 1 : sys->mass[type];
        const double drag = mass * units->mvv2e / (fix->damp * fix->damp_ratio[type]);
        table[MD_DRAG * row + type] = -drag;
        table[MD_NOISE * row + type] = sqrt(24 * drag * units->boltzmann / dt);
    }
    QN_TRY(qn_view_create(sys->exec, &fix->bath.by_type, "drag and noise", QN_DEVICE, 2, row));
    return qn_copy_bytes(sys->exec, fix->bath.by_type.data, QN_DEVICE, table, QN_HOST,
                         2 * row * (int64_t)sizeof *table);
}

static qn_status draw_for_step(qn_context *context, langevin *fix) {
    double temperature;
    QN_TRY(md_target_now(context, &fix->target, &temperature));
    fix->bath.root_temperature = sqrt(temperature);
    fix->bath.key =
        qn_random_key_for((uint64_t)fix->seed, 0, (uint64_t)context->sys->script->clock.step);
    return QN_OK;
}

static qn_status before_fused_step(qn_context *context, void *self) {
    langevin *fix = self;
    QN_TRY(draw_for_step(context, fix));
    QN_TRY(qn_view_reserve(context->sys->exec, &fix->bath.work, context->sys->set.count));
    context->verlet.langevin = fix->bath;
    return QN_OK;
}

static void free_bath(qn_exec *exec, langevin *fix) {
    qn_view_free(exec, &fix->bath.by_type);
    qn_view_free(exec, &fix->bath.work);
}

static qn_status setup(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    langevin *fix = self;
    md_temperature_compute *compute;
    QN_TRY(md_find_temperature(context, fix->base.temperature, &compute));
    free_bath(sys->exec, fix);
    fix->bath.groups = UINT32_C(1) << fix->base.source.group;
    fix->bath.flat = sys->box.dimension == 2;
    fix->work = fix->last_work = 0;
    context->gains.momentum_unknown = true;
    QN_TRY(load_constants(sys, fix));
    QN_TRY(qn_view_create(sys->exec, &fix->bath.work, "bath's work", QN_DEVICE, 0));

    /* A fused step has room for one bath, and no time for sums over the atoms. */
    const bool plain =
        !md_has_bias(&compute->thermometer) && !fix->sums_to_zero && !fix->target.from.variable[0];
    if (!plain || context->verlet.langevin.groups) return QN_OK;
    context->verlet.langevin = fix->bath;
    md_absorb_changing(context, self, MD_MOVES_POINTS, before_fused_step);
    return QN_OK;
}

static md_add_bath_args arguments_of(const qn_context *context, const langevin *fix) {
    return (md_add_bath_args){.of = md_subjects_of(context, &fix->base.source),
                              .bath = fix->bath,
                              .slots = context->sys->set.count,
                              .kept = fix->kept};
}

/* The trapezoid rule, in which the first step and the latest count half. */
static qn_status end_of_step(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    langevin *fix = self;
    qn_sum_f64 power;
    if (!fix->tallies) return QN_OK;
    QN_TRY(qn_reduce_with(sys->exec, md_bath_power, sys->set.count, &power, QN_HOST,
                          arguments_of(context, fix)));
    fix->last_work = power * context->verlet.dt;
    fix->work += context->pair->stepping ? fix->last_work : fix->last_work / 2;
    return QN_OK;
}

static qn_status post_force(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    const int64_t packs = md_packs(sys->exec, sys->set.count);
    langevin *fix = self;
    md_temperature_compute *compute;
    md_reading reading = {0};
    QN_TRY(draw_for_step(context, fix));
    QN_TRY(md_find_temperature(context, fix->base.temperature, &compute));
    if (md_has_bias(&compute->thermometer))
        QN_TRY(md_read_temperature(context, fix->base.temperature, &reading));
    md_add_bath_args args = arguments_of(context, fix);
    args.bias = reading.bias;
    if (fix->sums_to_zero) {
        md_added noise;
        QN_TRY(qn_reduce_with(sys->exec, md_sum_noise, packs, &noise, QN_HOST, args));
        qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, &noise, sizeof noise / sizeof(double));
        for (int axis = 0; axis < 3; axis++)
            args.mean[axis] = noise.force[axis] / fmax(noise.power, 1);
    }
    md_entry *entry;
    QN_TRY(md_begin_forcing(context, &fix->base, &args.of, &entry));
    QN_TRY(qn_reduce_with(sys->exec, md_add_bath, packs, entry, QN_DEVICE, args));
    return context->pair->stepping ? QN_OK : end_of_step(context, fix);
}

static qn_status fused_work(const md_system *sys, const langevin *fix, double *work) {
    return qn_reduce(sys->exec, md_sum_work, fix->bath.work.extent[0], work,
                     .work = fix->bath.work.ro);
}

static qn_status update(qn_context *context, void *self) {
    langevin *fix = self;
    double work;
    if (!fix->tallies) return QN_OK;
    QN_TRY(fused_work(context->sys, fix, &work));
    fix->base.source.scalar =
        qn_comm_reduce_f64(context->sys->comm, QN_OP_SUM, fix->last_work / 2 - fix->work - work);
    return QN_OK;
}

static qn_status audit(qn_context *context, void *self) {
    double work;
    QN_TRY(fused_work(context->sys, self, &work));
    context->gains.energy += work;
    return QN_OK;
}

static void destroy(qn_context *context, void *self) {
    free_bath(context->sys->exec, self);
    qn_columns_remove(&context->sys->set, &((langevin *)self)->kept);
}

const qn_style md_fix_langevin = {.bytes = sizeof(langevin),
                                  .define = define,
                                  .update = update,
                                  .at = {[MD_SETUP] = setup,
                                         [MD_POST_FORCE] = post_force,
                                         [MD_END_OF_STEP] = end_of_step,
                                         [MD_AUDIT] = audit},
                                  .destroy = destroy};
#endif
