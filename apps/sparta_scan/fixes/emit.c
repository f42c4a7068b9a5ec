#include "fixes/emit.h"

#include <float.h>

qn_status sp_emitter_define(qn_context *context, sp_emitter *emitter, qn_hook *list_inlets,
                            qn_args *args) {
    QN_TRY(sp_require_grid(context->domain, args));
    emitter->inflow = (sp_inflow){.particles = context->particles,
                                  .mixture = sp_gas_arg_mixture(context->particles->gas, args),
                                  .per_species = true};
    emitter->list_inlets = list_inlets;
    emitter->source.columns = 2;
    emitter->every = 1;
    return QN_OK;
}

bool sp_emitter_take_keyword(qn_context *context, sp_emitter *emitter, qn_args *args) {
    if (qn_arg_is(args, "nevery"))
        emitter->every = qn_arg_steps(context->script, args, "nevery", 1);
    else if (qn_arg_is(args, "perspecies"))
        emitter->inflow.per_species = qn_arg_yes_no(args, "perspecies");
    else if (qn_arg_is(args, "region"))
        emitter->inflow.region = qn_arg_named(args, "region", context->script->regions);
    else
        return qn_arg_is(args, "twopass");
    return true;
}

qn_status sp_emitter_weigh(const sp_emitter *emitter, const sp_mixture *mix, double size,
                           sp_inlet *inlet, double *shares) {
    const sp_inflow *inflow = &emitter->inflow;
    const sp_gas_state state = sp_mixture_state(inflow->particles->gas, mix);
    if (inflow->is_subsonic && !(state.temp > 0))
        return qn_fail(QN_BAD_INPUT, "a subsonic inlet needs a temperature above 0");
    sp_copy(state.stream, inlet->stream);
    sp_copy((double[]){state.temp, state.trot, state.tvib}, inlet->temp);
    const double nrho =
        inflow->is_subsonic ? inlet->pressure / (SP_BOLTZMANN * state.temp) : state.nrho;
    QN_TRY(sp_inflow_flux(inflow, inlet, nrho, mix, &inlet->expected, shares));
    inlet->weight = sp_inflow_weight(inflow, inlet, size);
    return QN_OK;
}

qn_status sp_emitter_bound(qn_context *context, void *self) {
    const sp_gas_description *gas = context->particles->gas;
    const sp_gas_state state =
        sp_mixture_state(gas, &gas->mixtures[((sp_emitter *)self)->inflow.mixture]);
    sp_raise_bound(&context->hottest, fmax(state.temp, fmax(state.trot, state.tvib)), state.stream);
    return QN_OK;
}

static qn_status list_anew(qn_context *context, sp_emitter *emitter) {
    emitter->layout = context->domain->layouts;
    QN_TRY(sp_inflow_clear(&emitter->inflow));
    return emitter->list_inlets(context, emitter);
}

qn_status sp_emitter_setup(qn_context *context, void *self) {
    sp_emitter *emitter = self;
    const sp_gas_description *gas = context->particles->gas;
    if (!context->continues) emitter->emitted_in_run = 0;
    emitter->surplus = emitter->variance = emitter->rounding = 0;
    double fractions[SP_SPECIES_LIMIT];
    QN_TRY(sp_mixture_fractions(&gas->mixtures[emitter->inflow.mixture], fractions));
    QN_TRY(list_anew(context, emitter));
    if (emitter->inflow.total_weight == 0)
        qn_warn(context->script->app, "fix %s emits no particles", emitter->source.id.name);
    return sp_particles_require_room(context->particles, emitter->inflow.expected);
}

qn_status sp_emitter_emit(qn_context *context, void *self) {
    sp_emitter *emitter = self;
    sp_inflow *inflow = &emitter->inflow;
    if (context->script->clock.step % emitter->every) return QN_OK;
    if (emitter->layout != context->domain->layouts) QN_TRY(list_anew(context, emitter));
    const int64_t before = context->particles->set.count;
    int64_t refused;
    QN_TRY(sp_inflow_emit(inflow, &refused));
    emitter->emitted_last = context->particles->set.count - before;
    emitter->emitted_in_run += emitter->emitted_last;

    /* A quota is met exactly, though no rank knows its own part of it. */
    const bool answers_for_quota = context->script->app->rank == 0 && inflow->total_weight > 0;
    const double expected =
        inflow->quota ? (double)(inflow->quota * answers_for_quota) : inflow->expected;
    emitter->surplus += (double)(emitter->emitted_last + refused) - expected;
    emitter->variance += inflow->variance;
    emitter->rounding += inflow->quota ? 0 : DBL_EPSILON * expected * (double)inflow->count;
    return QN_OK;
}

/* The particles of the last step, and of the run. */
qn_status sp_emitter_update(qn_context *context, void *self) {
    const sp_emitter *emitter = self;
    emitter->source.vector[0] = (double)emitter->emitted_last;
    emitter->source.vector[1] = (double)emitter->emitted_in_run;
    qn_comm_reduce(context->particles->comm, QN_OP_SUM, QN_F64, emitter->source.vector, 2);
    return QN_OK;
}

/* What the particles bring is tallied as they fly in. */
qn_status sp_emitter_finish(qn_context *context, void *self) {
    const sp_emitter *emitter = self;
    double sums[] = {emitter->surplus, emitter->variance, emitter->rounding};
    qn_comm_reduce(context->particles->comm, QN_OP_SUM, QN_F64, sums, QN_COUNT_OF(sums));
    qn_check(context->script->app, "inflow_count", sums[0], sp_chance_limit(sums[1]) + sums[2]);
    return QN_OK;
}

void sp_emitter_destroy(QN_UNUSED qn_context *context, void *self) {
    sp_inflow_destroy(&((sp_emitter *)self)->inflow);
}
