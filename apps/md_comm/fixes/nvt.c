/* fix nvt: velocity Verlet between two half steps of a Nose-Hoover chain.
 *
 * The chain lives on the device, so the host never waits for a temperature. While nothing looks at
 * the atoms, a step's last kick and scaling are left to the pass that begins the next. */
#include <float.h>

#include <quern/sum.h>

#include "fixes/bias.h"
#include "fixes/gains.h"
#include "fixes/nose_hoover.h"
#include "fixes/styles.h"

/* The device's numbers. The first is the sum of m v^2, and the last that of its changes. */
enum { KINETIC, CLOSING_FACTOR, OPENING_FACTOR, GAINED, NUMBERS };

/* A pass may close one step, open the next, or do both. */
typedef struct {
    md_subjects of;
    int64_t slots;
    bool closes, opens;
    qn_f64_1d numbers;
    md_bias bias;
} md_kicked_kinetic_args, md_move_scaled_args, md_scale_biased_args;
QN_DECLARE_REDUCE(md_kicked_kinetic, qn_sum_f64);
QN_DECLARE_KERNEL(md_move_scaled);
QN_DECLARE_REDUCE(md_scale_biased, md_entry);

/* Of the velocities that the last kick will give. A kick is inversely as the mass. */
QN_REDUCE_KERNEL(md_kicked_kinetic, k, n, sum, qn_sum_f64) {
    const md_slots slots = md_pack_of_slots(n, k->slots);
    const md_atom_arrays *atoms = &k->of.atoms;
    const qn_pack kick = md_paces_of(&k->of.verlet, atoms, slots).kick;
    const md_vectors v =
        md_add_scaled(md_load_vectors(&atoms->v, slots), kick, md_load_vectors(&atoms->f, slots));
    const qn_pack per_kick = qn_pack_reciprocal(qn_pack_less(qn_pack_of(0), kick), kick);
    *sum += k->of.verlet.impulse * qn_pack_sum(per_kick * md_square(v));
}

QN_INLINE md_vectors scaled(md_vectors v, qn_mask members, double factor) {
    const qn_pack by = qn_pack_select(members, qn_pack_of(factor), qn_pack_of(1));
    const md_vectors result = {v.x * by, v.y * by, v.z * by};
    return result;
}

QN_KERNEL(md_move_scaled, k, n) {
    const md_slots slots = md_pack_of_slots(n, k->slots);
    const md_atom_arrays *atoms = &k->of.atoms;
    const md_paces paces = md_paces_of(&k->of.verlet, atoms, slots);
    const qn_mask members = qn_pack_less(qn_pack_of(0), paces.kick);
    const md_vectors f = md_load_vectors(&atoms->f, slots);
    md_vectors v = md_load_vectors(&atoms->v, slots);
    if (k->closes)
        v = scaled(md_add_scaled(v, paces.kick, f), members, qn_fetch(k->numbers, CLOSING_FACTOR));
    if (k->opens) {
        v = md_add_scaled(scaled(v, members, qn_fetch(k->numbers, OPENING_FACTOR)), paces.kick, f);
        md_store_vectors(&atoms->x, slots,
                         md_add_scaled(md_load_vectors(&atoms->x, slots), paces.dt, v));
    }
    md_store_vectors(&atoms->v, slots, v);
}

QN_REDUCE_KERNEL(md_scale_biased, k, i, sum, md_entry) {
    const double factor = qn_at(k->numbers, k->opens ? OPENING_FACTOR : CLOSING_FACTOR);
    for (int axis = 0; md_is_subject(&k->of, i) && axis < 3; axis++)
        md_set_velocity(sum, &k->of, i, axis,
                        md_scale_thermal(&k->bias, axis, qn_at(k->of.atoms.v, i, axis), factor));
}

typedef struct {
    md_chain_settings settings;
    md_chain *chain;
    qn_f64_1d numbers;
    bool closes, opens;
    double dt, mvv2e, closing_kt, opening_kt;
} md_turn_chain_args;
QN_DECLARE_KERNEL(md_turn_chain);

QN_KERNEL(md_turn_chain, k, only) {
    const double before = qn_at(k->numbers, KINETIC + only);
    double kinetic = before;
    md_chain chain = *k->chain; /* all loads at once, and none that waits for a store */
    for (int half = !k->closes; half < 1 + k->opens; half++) {
        const double kt = half == 0 ? k->closing_kt : k->opening_kt;
        const double factor = md_advance_chain(&k->settings, &chain, k->dt, kt, k->mvv2e * kinetic);
        qn_at(k->numbers, CLOSING_FACTOR + half) = factor;
        kinetic *= factor * factor;
    }
    *k->chain = chain;
    qn_at(k->numbers, KINETIC) = kinetic;
    qn_at(k->numbers, GAINED) += kinetic - before;
}

#if QN_PASS_HOST
typedef struct {
    md_fix base;
    md_target_temperature target;
    md_chain_settings settings;
    md_chain chain, *device_chain; /* the first is as of the latest step that was observed */
    qn_f64_1d numbers;
    bool plain;    /* the temperature is that of the fix's group, with no bias */
    bool unclosed; /* the last step */
    double kt;
    double measured; /* the sum of m v^2 at the run's last step, apart from the chain's kernels */
    md_bias bias;
} nvt;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    nvt *fix = self;
    qn_source *source = self;
    md_chain_settings *settings = &fix->settings;
    source->traits = MD_COUPLES;
    source->has_scalar = source->extensive = true;
    source->kept = fix->chain.position;
    source->kept_count = offsetof(md_chain, acceleration) / sizeof(double);
    *settings = (md_chain_settings){.links = 3, .loops = 1};
    do {
        if (qn_arg_is(args, "temp")) {
            fix->target.from.value = qn_arg_positive(args, "temperature");
            fix->target.to = qn_arg_positive(args, "final temperature");
            settings->period = qn_arg_positive(args, "damping time");
        } else if (qn_arg_is(args, "tchain")) {
            settings->links = (int)qn_arg_int(args, "chain length", 1, MD_LINK_LIMIT);
        } else if (qn_arg_is(args, "tloop")) {
            settings->loops = (int)qn_arg_int(args, "number of loops", 1, 10000);
        } else if (qn_arg_is(args, "drag")) {
            settings->drag = qn_arg_nonnegative(args, "drag");
        } else {
            qn_arg_unknown(args, "keyword");
        }
    } while (qn_args_left(args));
    QN_TRY(qn_args_end(args));
    if (settings->period == 0) return qn_fail(QN_BAD_INPUT, "fix nvt needs `temp T0 T1 DAMP`");
    qn_exec *exec = context->sys->exec;
    QN_TRY(qn_alloc(exec, "chain", QN_DEVICE, sizeof fix->chain, (void **)&fix->device_chain));
    QN_TRY(qn_view_create(exec, &fix->numbers, "chain's numbers", QN_DEVICE, NUMBERS));
    return md_take_temperature(context, &fix->base);
}

static qn_status aim(const qn_context *context, nvt *fix) {
    QN_TRY(md_target_now(context, &fix->target, &fix->kt));
    fix->kt *= context->sys->units.boltzmann;
    return QN_OK;
}

static double kinetic_of(const md_system *sys, const md_reading *reading) {
    return (reading->kinetic[0] + reading->kinetic[1] + reading->kinetic[2]) / sys->units.mvv2e;
}

static qn_status measure(qn_context *context, nvt *fix) {
    md_reading reading;
    QN_TRY(md_read_temperature(context, fix->base.temperature, &reading));
    fix->settings.freedom = reading.freedom;
    fix->bias = reading.bias;
    const double numbers[NUMBERS] = {fix->measured = kinetic_of(context->sys, &reading)};
    return qn_copy_bytes(context->sys->exec, fix->numbers.data, QN_DEVICE, numbers, QN_HOST,
                         sizeof numbers);
}

static qn_status setup(qn_context *context, void *self) {
    nvt *fix = self;
    md_temperature_compute *compute;
    QN_TRY(md_find_temperature(context, fix->base.temperature, &compute));
    fix->plain = compute->thermometer.group == fix->base.source.group && !compute->dynamic &&
                 !md_has_bias(&compute->thermometer) && context->verlet.dt > 0;
    context->gains.momentum_unknown |= fix->plain;
    QN_TRY(md_claim_atoms(context, self));
    QN_TRY(aim(context, fix));
    QN_TRY(measure(context, fix));
    fix->chain.rate[fix->settings.links] = 0; /* a restart file may hold a longer chain */
    for (int link = 1; link < fix->settings.links; link++)
        md_accelerate_link(&fix->settings, &fix->chain, link, fix->kt, 0);
    return qn_copy_bytes(context->sys->exec, fix->device_chain, QN_DEVICE, &fix->chain, QN_HOST,
                         sizeof fix->chain);
}

static md_move_scaled_args arguments_of(const qn_context *context, const nvt *fix) {
    return (md_move_scaled_args){
        .of = {.atoms = context->sys->atoms, .verlet = md_verlet_of(context, &fix->base.source)},
        .slots = context->sys->set.count,
        .numbers = fix->numbers,
        .bias = fix->bias};
}

static qn_status turn_and_scale(qn_context *context, nvt *fix, bool closes, bool opens) {
    const md_system *sys = context->sys;
    const double closing_kt = fix->kt;
    QN_TRY(aim(context, fix));
    QN_TRY(qn_launch(sys->exec, md_turn_chain, 1, .settings = fix->settings,
                     .chain = fix->device_chain, .numbers = fix->numbers, .closes = closes,
                     .opens = opens, .dt = context->verlet.dt, .mvv2e = sys->units.mvv2e,
                     .closing_kt = closing_kt, .opening_kt = fix->kt));
    md_move_scaled_args args = arguments_of(context, fix);
    args.closes = closes;
    args.opens = opens;
    if (fix->plain)
        return qn_launch_with(sys->exec, md_move_scaled, md_packs(sys->exec, args.slots), args);
    md_entry *entry;
    QN_TRY(md_begin_setting(context, &fix->base, &args.of, &entry));
    return qn_reduce_with(sys->exec, md_scale_biased, args.slots, entry, QN_DEVICE, args);
}

static qn_status initial_integrate(qn_context *context, void *self) {
    nvt *fix = self;
    QN_TRY(turn_and_scale(context, fix, fix->unclosed, true));
    fix->unclosed = false;
    const md_verlet verlet = md_verlet_of(context, self);
    return fix->plain ? QN_OK : md_verlet_begin(context->sys, &verlet);
}

static qn_status final_integrate(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    nvt *fix = self;
    const md_kicked_kinetic_args args = arguments_of(context, fix);
    if (fix->plain) {
        const qn_f64_1d kinetic = qn_view_range(fix->numbers, KINETIC, KINETIC + 1);
        QN_TRY(qn_reduce_with(sys->exec, md_kicked_kinetic, md_packs(sys->exec, args.slots),
                              kinetic.data, QN_DEVICE, args));
        QN_TRY(qn_comm_sum_device(sys->comm, sys->exec, kinetic));
    } else {
        QN_TRY(md_verlet_finish(sys, &args.of.verlet));
        QN_TRY(measure(context, fix));
    }
    fix->unclosed = fix->plain && context->unobserved;
    if (fix->unclosed) return QN_OK;
    QN_TRY(turn_and_scale(context, fix, true, false));
    if (sys->script->run.ending) {
        md_reading reading;
        QN_TRY(md_read_temperature(context, fix->base.temperature, &reading));
        fix->measured = kinetic_of(sys, &reading);
    }
    return qn_copy_bytes(sys->exec, &fix->chain, QN_HOST, fix->device_chain, QN_DEVICE,
                         sizeof fix->chain);
}

static qn_status update(QN_UNUSED qn_context *context, void *self) {
    nvt *fix = self;
    fix->base.source.scalar = md_chain_energy(&fix->settings, &fix->chain, fix->kt);
    return QN_OK;
}

static qn_status audit(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    const nvt *fix = self;
    double numbers[NUMBERS];
    QN_TRY(
        qn_copy_bytes(sys->exec, numbers, QN_HOST, fix->numbers.data, QN_DEVICE, sizeof numbers));
    if (!fix->plain) return QN_OK;
    if (sys->app->rank == 0) context->gains.energy += sys->units.mvv2e * numbers[GAINED] / 2;
    const double rounding = (sqrt((double)sys->natoms) + 64) * DBL_EPSILON * fix->measured;
    qn_check(sys->app, "thermostat_error", numbers[KINETIC] - fix->measured, rounding);
    return QN_OK;
}

static void destroy(qn_context *context, void *self) {
    nvt *fix = self;
    qn_free(context->sys->exec, fix->device_chain);
    qn_view_free(context->sys->exec, &fix->numbers);
}

const qn_style md_fix_nvt = {.bytes = sizeof(nvt),
                             .define = define,
                             .update = update,
                             .at = {[MD_SETUP] = setup,
                                    [MD_INITIAL_INTEGRATE] = initial_integrate,
                                    [MD_FINAL_INTEGRATE] = final_integrate,
                                    [MD_AUDIT] = audit},
                             .destroy = destroy};
#endif
