/* The commands that set the collision model. */
#include <stdlib.h>

#include "commands/commands.h"

static qn_status read_vss(void *context, qn_text *text) {
    const sp_state *sim = context;
    return sp_gas_read_vss(&sim->gas, text, sim->collider.variable_relaxation, sim->collider.rows);
}

/* Each `collide` makes a new model, on which no earlier `collide_modify` bears. */
static void forget_model(sp_state *sim) {
    sp_gas_collider *model = &sim->collider;
    model->reset_every = model->nearest_of = 0;
    model->reset_each_run = model->keeps_remainders = true;
    sim->gas.rotate = true;
    sim->gas.vibrate = SP_VIBRATE_NO;
    if (model->restored) return;
    model->starting_temp = 0;
    qn_columns_remove(&sim->domain.set, &model->vremax);
    qn_columns_remove(&sim->domain.set, &model->remain);
}

qn_status sp_collide_command(void *state, qn_args *args) {
    sp_state *sim = state;
    sp_gas_collider *model = &sim->collider;
    sim->script.clock.version++;
    sim->gas.collides = qn_arg_style(args, "collide style", "none|vss") == 1;
    forget_model(sim);
    if (!sim->gas.collides) return qn_args_end(args);
    model->mixture = sp_gas_arg_mixture(&sim->gas, args);
    const char *path = qn_arg_word(args, "VSS file");
    model->variable_relaxation =
        qn_arg_is(args, "relax") && qn_arg_choice(args, "relax", "constant|variable") == 1;
    if (qn_args_left(args)) qn_arg_unknown(args, "collide keyword");
    QN_TRY(qn_args_end(args));
    const int count = model->species_count = sim->gas.species_count;
    if (count == 0) return qn_args_fail(args, "collide must come after species");

    free(model->rows);
    QN_TRY(qn_calloc("collision parameters", (int64_t)count * count, sizeof(sp_vss_row),
                     &model->rows));
    QN_TRY(qn_deck_read(sim->script.app->deck, path, read_vss, sim));
    return sp_collider_upload(model);
}

qn_status sp_collide_modify_command(void *state, qn_args *args) {
    sp_state *sim = state;
    sp_gas_collider *model = &sim->collider;
    if (!sim->gas.collides) return qn_args_fail(args, "collide_modify must come after collide vss");
    do {
        if (qn_arg_is(args, "vremax")) {
            model->reset_every = qn_arg_int(args, "vremax interval", 0, SP_STEP_LIMIT);
            model->reset_each_run = qn_arg_yes_no(args, "vremax start flag");
        } else if (qn_arg_is(args, "remain")) {
            model->keeps_remainders = qn_arg_yes_no(args, "remain");
        } else if (qn_arg_is(args, "rotate")) {
            sim->gas.rotate = qn_arg_choice(args, "rotate", "no|smooth") == 1;
        } else if (qn_arg_is(args, "vibrate")) {
            sim->gas.vibrate = (sp_vibration)qn_arg_choice(args, "vibrate", "no|smooth|discrete");
        } else if (qn_arg_is(args, "nearcp")) {
            const bool nearest = qn_arg_yes_no(args, "nearcp");
            model->nearest_of = nearest * (int32_t)qn_arg_int(args, "Nlimit", nearest, INT32_MAX);
        } else if (qn_arg_is(args, "scheme")) {
            if (qn_arg_choice(args, "scheme", "ntc|mcf") == 1) {
                return qn_args_fail(args, "scheme mcf is not supported; use ntc");
            }
        } else if (qn_arg_is(args, "ambipolar")) {
            if (qn_arg_yes_no(args, "ambipolar")) {
                return qn_args_fail(args, "ambipolar collisions are not supported");
            }
        } else {
            qn_arg_unknown(args, "collide_modify keyword");
        }
    } while (qn_args_left(args));
    QN_TRY(qn_args_end(args));
    return sp_particles_match_gas(&sim->particles);
}
