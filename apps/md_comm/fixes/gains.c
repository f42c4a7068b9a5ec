#include "fixes/gains.h"

typedef struct {
    qn_f64_2d to;
    qn_const_f64_2d f;
} md_keep_forces_args;
QN_DECLARE_KERNEL(md_keep_forces);

QN_SIMD_KERNEL(md_keep_forces, k, i) {
    for (int axis = 0; axis < 3; axis++) MD_AT(k->to, i, axis) = MD_AT(k->f, i, axis);
}

typedef struct {
    qn_const_i32_1d type, mask;
    uint32_t moved;
} md_count_integrated_args;
QN_DECLARE_REDUCE(md_count_integrated, qn_sum_i64);

QN_REDUCE_KERNEL(md_count_integrated, k, i, count, qn_sum_i64) {
    *count += qn_at(k->type, i) != 0 && md_in_groups(k->mask, k->moved, i);
}

typedef struct {
    md_atom_arrays atoms;
    qn_const_f64_2d omega;
    md_verlet verlet;
} md_count_belts_args;
QN_DECLARE_REDUCE(md_count_belts, qn_sum_i64);

QN_REDUCE_KERNEL(md_count_belts, k, i, count, qn_sum_i64) {
    const md_verlet *verlet = &k->verlet;
    if (qn_at(k->atoms.type, i) == 0 || md_in_groups(verlet->mask, verlet->spheres.frozen, i))
        return;
    const bool moved = md_in_groups(verlet->mask, verlet->moved, i),
               turned = md_in_groups(verlet->mask, verlet->spheres.turned, i);
    for (int axis = 0; axis < 3; axis++)
        *count += (!moved && qn_at(k->atoms.v, i, axis) != 0) ||
                  (!turned && qn_at(k->omega, i, axis) != 0);
}

#if QN_PASS_HOST
qn_status md_settle_ledger(qn_context *context) {
    md_ledger *ledger = &context->ledger;
    md_gains *gains = &context->gains;
    if (ledger->used > 0) QN_TRY(qn_fence(context->sys->exec));
    for (int n = 0; n < ledger->used; n++) {
        const md_entry *entry = &ledger->entries.data[n];
        *ledger->line[n].copy = *entry;
        gains->energy += ledger->line[n].time * entry->added.power;
        gains->peak_energy = fmax(gains->peak_energy, gains->energy);
        const double time = ledger->line[n].time / context->sys->units.mvv2e;
        gains->momentum_size += time * entry->size;
        for (int axis = 0; axis < 3; axis++)
            gains->momentum[axis] += time * entry->added.force[axis];
    }
    ledger->used = 0;
    return QN_OK;
}

static qn_status next_entry(qn_context *context, md_fix *fix, double time, md_entry **entry) {
    md_ledger *ledger = &context->ledger;
    if (!ledger->entries.data)
        QN_TRY(qn_view_create(context->sys->exec, &ledger->entries, "the fixes' ledger", QN_PINNED,
                              MD_LEDGER_LINES));
    if (ledger->used == MD_LEDGER_LINES) QN_TRY(md_settle_ledger(context));
    ledger->line[ledger->used].time = time;
    ledger->line[ledger->used].copy = &fix->latest;
    *entry = &ledger->entries.data[ledger->used++];
    return QN_OK;
}

md_subjects md_subjects_of(const qn_context *context, const qn_source *source) {
    return (md_subjects){
        .atoms = context->sys->atoms, .verlet = md_context_verlet(context), .group = source->group};
}

static int count_forcing_fixes(const qn_script *script) {
    int count = 0;
    QN_EACH(const qn_source, fix, script->fixes) count += (fix->traits & MD_ADDS_FORCES) != 0;
    return count;
}

static qn_status copy_forces(const md_system *sys, qn_f64_2d to, qn_f64_2d from) {
    return qn_launch(sys->exec, md_keep_forces, sys->set.count, .to = to, .f = from.ro);
}

static qn_status keep_potential_forces(qn_context *context) {
    md_system *sys = context->sys;
    md_ledger *ledger = &context->ledger;
    if (!qn_columns_find(&sys->set, "potential's forces"))
        QN_TRY(
            qn_columns_add(&sys->set, QN_FIELD(&ledger->potential_f), "potential's forces", 3, 0));
    ledger->potential_age = sys->script->clock.age;
    return copy_forces(sys, ledger->potential_f, sys->atoms.f);
}

qn_status md_keep_last_forces(qn_context *context) {
    md_system *sys = context->sys;
    qn_f64_2d *kept = &context->ledger.last_f;
    if (count_forcing_fixes(sys->script) == 0) return QN_OK;
    QN_TRY(qn_columns_add(&sys->set, QN_FIELD(kept), "last forces", 3, QN_MIGRATES));
    return copy_forces(sys, *kept, sys->atoms.f);
}

qn_status md_close_ledger(qn_context *context) {
    md_system *sys = context->sys;
    md_ledger *ledger = &context->ledger;
    if (ledger->last_f.data) QN_TRY(copy_forces(sys, sys->atoms.f, ledger->last_f));
    QN_TRY(md_settle_ledger(context));
    qn_columns_remove(&sys->set, &ledger->last_f);
    qn_columns_remove(&sys->set, &ledger->potential_f);
    return QN_OK;
}

qn_status md_moves_only_some(const qn_context *context, bool *some) {
    const md_system *sys = context->sys;
    const uint32_t groups = context->verlet.moved;
    *some = false;
    if (groups == 0 || groups & 1) return QN_OK;
    qn_sum_i64 moved;
    QN_TRY(qn_reduce(sys->exec, md_count_integrated, sys->set.count, &moved,
                     .type = sys->atoms.type.ro, .mask = sys->script->groups.mask.ro,
                     .moved = groups));
    moved = qn_comm_reduce_i64(sys->comm, QN_OP_SUM, moved);
    *some = moved > 0 && moved < sys->natoms;
    return QN_OK;
}

qn_status md_has_belts(const qn_context *context, bool *any) {
    const md_system *sys = context->sys;
    qn_sum_i64 belts;
    QN_TRY(qn_reduce(sys->exec, md_count_belts, sys->set.count, &belts, .atoms = sys->atoms,
                     .omega = sys->spheres.omega.ro, .verlet = md_context_verlet(context)));
    *any = qn_comm_any(sys->comm, belts > 0);
    return QN_OK;
}

/* A force acts for half a step on each side of its own, so half as long at a run's ends. */
qn_status md_begin_forcing(qn_context *context, md_fix *fix, md_subjects *of, md_entry **entry) {
    const qn_script *script = context->sys->script;
    const md_ledger *ledger = &context->ledger;
    const bool first = !ledger->potential_f.data || ledger->potential_age != script->clock.age;
    if (first && count_forcing_fixes(script) > 1) QN_TRY(keep_potential_forces(context));
    *of = md_subjects_of(context, &fix->source);
    of->share = 0.5 * ((script->clock.step != script->run.first) + !script->run.ending);
    if (!first) of->potential_f = ledger->potential_f.ro;
    return next_entry(context, fix, of->share * context->verlet.dt, entry);
}

/* The kernel sums m v and m v^2 / 2, which are the force and the power of so short a time. */
qn_status md_begin_setting(qn_context *context, md_fix *fix, md_subjects *of, md_entry **entry) {
    *of = md_subjects_of(context, &fix->source);
    return next_entry(context, fix, context->sys->units.mvv2e, entry);
}

qn_status md_update_from_ledger(qn_context *context, void *self) {
    md_fix *fix = self;
    QN_TRY(md_settle_ledger(context));
    md_entry sum = fix->latest;
    qn_comm_reduce(context->sys->comm, QN_OP_SUM, QN_F64, &sum, sizeof sum / sizeof(double));
    fix->source.scalar = sum.scalar;
    for (int n = 0; n < fix->source.columns; n++) fix->source.vector[n] = sum.vector[n];
    return QN_OK;
}
#endif
