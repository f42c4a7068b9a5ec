/* fix emit/face: gas from outside flows in through faces of the box, with the flux of a drifting
 * Maxwellian (Bird, 1994, chapter 4). Its tasks are worked out from the rank's cells at every step,
 * so a rebalancing cannot leave them stale. */
#include <float.h>

#include "fixes/styles.h"
#include "geometry/boundary.h"
#include "particles/source.h"

typedef struct {
    qn_source source;
    int mixture;
    bool face[6], per_species;
    int64_t count, every; /* a count of 0 leaves it to the flux */
    const qn_region *within;
    int64_t emitted_last, emitted_in_run; /* by this rank */
    int64_t emitted_before_run;
    double expected, variance; /* in this run, by all ranks */
} emit_face;

static void take_faces(const qn_context *context, emit_face *emitter, qn_args *args) {
    const int faces = 2 * context->script->box.dimension;
    do {
        const int chosen = qn_arg_choice(args, "face", SP_FACE_NAMES "|all");
        if (chosen >= faces && chosen < 6) {
            (void)qn_args_fail(args, "a two-dimensional box has no face %s", qn_face_name(chosen));
        }
        for (int face = 0; face < faces; face++)
            emitter->face[face] |= chosen == face || chosen == 6;
    } while (qn_args_left(args) && qn_find_choice(qn_arg_peek(args, 0), SP_FACE_NAMES "|all") >= 0);
    for (int face = 0; face < faces; face++) {
        if (!emitter->face[face] || context->script->box.boundary[face] != 'p') continue;
        (void)qn_args_fail(args, "face %s is periodic, and cannot emit", qn_face_name(face));
    }
}

static qn_status define(qn_context *context, void *self, qn_args *args) {
    emit_face *emitter = self;
    QN_TRY(sp_require_grid(context->domain, args));
    emitter->mixture = sp_gas_arg_mixture(context->particles->gas, args);
    emitter->source.columns = 2;
    emitter->every = 1;
    emitter->per_species = true;
    take_faces(context, emitter, args);
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "n")) {
            emitter->count = qn_arg_int(args, "particle count", 0, INT64_MAX);
        } else if (qn_arg_is(args, "nevery")) {
            emitter->every = qn_arg_steps(context->script, args, "nevery", 1);
        } else if (qn_arg_is(args, "perspecies")) {
            emitter->per_species = qn_arg_yes_no(args, "perspecies");
        } else if (qn_arg_is(args, "region")) {
            emitter->within = qn_arg_named(args, "region", context->script->regions);
        } else if (qn_find_choice(qn_arg_peek(args, 0), "subsonic|modulate") >= 0) {
            return qn_args_fail(args, "emit/face %s is not supported", qn_arg_peek(args, 0));
        } else if (!qn_arg_is(args, "twopass")) {
            qn_arg_unknown(args, "emit/face keyword");
        }
    }
    return QN_OK;
}

static double inward_stream(const sp_source_gas *gas, int face) {
    return face % 2 ? -gas->stream[face / 2] : gas->stream[face / 2];
}

/* Molecules of one member that cross a unit of the face in a second, at unit density. */
static double flux_of(const qn_context *context, const sp_source_gas *gas, int member, int face) {
    const double stream = inward_stream(gas, face);
    if (gas->temp == 0) return fmax(stream, 0);
    const double speed = sqrt(2 * SP_BOLTZMANN * gas->temp /
                              context->particles->gas->species[gas->species[member]].mass);
    const double s = stream / speed;
    if (s <= -2.99) return 0;
    return speed * (exp(-s * s) + sqrt(SP_PI) * s * erfc(-s)) / (2 * sqrt(SP_PI));
}

/* Sets the density and the shares of a plan. Only with `perspecies yes` and no count does each
 * member come by its own flux; else those that can cross at all come by their fractions. A count
 * is shared equally by the cells' faces, whatever their areas. */
static void weigh_by_flux(const qn_context *context, const emit_face *emitter,
                          sp_source_plan *plan) {
    sp_source_gas *gas = &plan->gas;
    const int face = plan->patch.face;
    const sp_mixture *mix = &context->particles->gas->mixtures[emitter->mixture];
    const bool separately = emitter->per_species && emitter->count == 0;
    double flux = 0, shares = 0;
    for (int member = 0; member < gas->members; member++) {
        const double given = mix->fraction[member]; /* a shortfall from 1 adds nothing to a flux */
        const double own =
            (isnan(given) ? gas->share[member] : given) * flux_of(context, gas, member, face);
        if (separately || own == 0) gas->share[member] = own;
        flux += own;
        shares += gas->share[member];
    }
    if (flux == 0) return;
    for (int member = 0; member < gas->members; member++) gas->share[member] /= shares;
    const double nrho = sp_mixture_state(context->particles->gas, mix).nrho;
    const double area = sp_patch_unit(&context->domain->grid, &plan->patch);
    plan->density = emitter->count ? 1
                                   : flux * nrho * area * context->script->clock.dt /
                                         context->particles->gas->fnum;
    plan->tasks_per_cell = separately ? gas->members : 1;
}

/* A plan for each face that emits anything. */
static qn_status plan_faces(const qn_context *context, const emit_face *emitter,
                            sp_source_plan plans[6], int *count) {
    *count = 0;
    for (int face = 0; face < 6; face++) {
        sp_source_plan *plan = &plans[*count];
        if (!emitter->face[face]) continue;
        QN_TRY(sp_plan_source(context->particles, emitter->mixture, plan));
        if (!sp_find_patch(context->domain, emitter->within, face, &plan->patch)) continue;
        weigh_by_flux(context, emitter, plan);
        *count += plan->density > 0;
    }
    return QN_OK;
}

static double total_density(const sp_source_plan *plans, int count) {
    double total = 0;
    for (int n = 0; n < count; n++) total += plans[n].density * sp_patch_weight(&plans[n].patch);
    return total;
}

static qn_status setup(qn_context *context, void *self) {
    emit_face *emitter = self;
    if (!context->continues) emitter->emitted_in_run = 0;
    emitter->emitted_before_run = emitter->emitted_in_run;
    emitter->expected = emitter->variance = 0;
    sp_source_plan plans[6];
    int count;
    QN_TRY(plan_faces(context, emitter, plans, &count));
    if (count == 0)
        qn_warn(context->script->app, "fix %s emits no particles", emitter->source.id.name);
    double here = 0;
    for (int n = 0; n < count; n++) {
        if (inward_stream(&plans[n].gas, plans[n].patch.face) < 0) {
            qn_warn(context->script->app, "fix %s emits against the stream at face %s",
                    emitter->source.id.name, qn_face_name(plans[n].patch.face));
        }
        here += plans[n].density * sp_patch_local_weight(&plans[n].patch);
    }
    if (emitter->count && count) here *= (double)emitter->count / total_density(plans, count);
    return sp_particles_require_room(context->particles, here);
}

/* Lays the faces end to end, and shares the count along them. */
static qn_status share_quota(qn_context *context, int64_t quota, sp_source_plan *plans, int count) {
    int64_t first_id, given = 0;
    QN_TRY(sp_claim_ids(context->particles, (double)quota, &first_id));
    const double scale = (double)quota / total_density(plans, count);
    double start = 0;
    for (int n = 0; n < count; n++) {
        sp_source_plan *plan = &plans[n];
        plan->has_quota = true;
        plan->first_id = first_id;
        plan->density *= scale;
        plan->start = start;
        start += plan->density * sp_patch_weight(&plan->patch);
        const int64_t end = n + 1 < count ? sp_quota_before(plan, start) : quota;
        plan->quota = (qn_span){given, QN_MIN(end, quota)};
        given = plan->quota.end;
    }
    return QN_OK;
}

static qn_status emit(qn_context *context, void *self) {
    emit_face *emitter = self;
    if (context->script->clock.step % emitter->every) return QN_OK;
    sp_source_plan plans[6];
    int count;
    QN_TRY(plan_faces(context, emitter, plans, &count));
    if (emitter->count && count) {
        QN_TRY(share_quota(context, emitter->count, plans, count));
        emitter->expected += (double)emitter->count;
    }
    const int64_t before = context->particles->set.count;
    for (int n = 0; n < count; n++) {
        sp_source_plan *plan = &plans[n];
        if (!plan->has_quota) {
            const double stride = floor(plan->density) + 1;
            const double tasks = (double)sp_patch_cells(&plan->patch) * plan->tasks_per_cell;
            QN_TRY(sp_claim_ids(context->particles, stride * tasks, &plan->first_id));
            plan->id_stride = (int64_t)stride;
            const double expected = plan->density * sp_patch_weight(&plan->patch);
            emitter->expected += expected;
            emitter->variance += fmin(tasks / 4, expected);
        }
        QN_TRY(sp_insert_particles(context->particles, plan));
    }
    emitter->emitted_last = context->particles->set.count - before;
    emitter->emitted_in_run += emitter->emitted_last;
    return QN_OK;
}

/* The particles of the last step, and of the run. */
static qn_status update(qn_context *context, void *self) {
    const emit_face *emitter = self;
    emitter->source.vector[0] = (double)emitter->emitted_last;
    emitter->source.vector[1] = (double)emitter->emitted_in_run;
    qn_comm_reduce(context->particles->comm, QN_OP_SUM, QN_F64, emitter->source.vector, 2);
    return QN_OK;
}

static qn_status bound(qn_context *context, void *self) {
    const sp_gas_description *gas = context->particles->gas;
    const sp_gas_state state = sp_mixture_state(gas, &gas->mixtures[((emit_face *)self)->mixture]);
    sp_raise_bound(&context->hottest, fmax(state.temp, fmax(state.trot, state.tvib)), state.stream);
    return QN_OK;
}

/* What the particles bring is tallied as they fly in. */
static qn_status finish(qn_context *context, void *self) {
    const emit_face *emitter = self;
    const int64_t emitted = qn_comm_reduce_i64(
        context->particles->comm, QN_OP_SUM, emitter->emitted_in_run - emitter->emitted_before_run);
    const double rounding = DBL_EPSILON *
                            (double)(context->script->clock.step - context->script->run.first) *
                            emitter->expected;
    qn_check(context->script->app, "inflow_count", (double)emitted - emitter->expected,
             sp_chance_limit(emitter->variance) + (emitter->count ? 0 : rounding));
    return QN_OK;
}

const qn_style sp_fix_emit_face = {.bytes = sizeof(emit_face),
                                   .define = define,
                                   .update = update,
                                   .at = {[SP_STAGE_BOUND] = bound,
                                          [SP_STAGE_SETUP] = setup,
                                          [SP_STAGE_START_OF_STEP] = emit,
                                          [SP_STAGE_FINISH] = finish}};
