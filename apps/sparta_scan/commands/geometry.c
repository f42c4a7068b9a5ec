/* The commands that make the box, its walls and its particles. */
#include <inttypes.h>

#include "commands/commands.h"
#include "output/output.h"

qn_status sp_dimension_command(void *state, qn_args *args) {
    sp_state *sim = state;
    QN_TRY(qn_require_no_box(&sim->script, args));
    sim->script.box.dimension = (int32_t)qn_arg_int(args, "dimension", 2, 3);
    return qn_args_end(args);
}

qn_status sp_boundary_command(void *state, qn_args *args) {
    sp_state *sim = state;
    QN_TRY(qn_require_no_box(&sim->script, args));
    for (int axis = 0; axis < 3; axis++) {
        const char *word = qn_arg_word(args, "boundary");
        const size_t length = strlen(word);
        if (length < 1 || length > 2 || strspn(word, "oprsa") != length) {
            return qn_args_fail(args,
                                "a boundary is one or two of the letters o, p, r and s, "
                                "not '%s'",
                                word);
        }
        if (strchr(word, 'a')) {
            return qn_args_fail(args, "axisymmetry (boundary a) is not supported");
        }
        sim->script.box.boundary[2 * axis] = word[0];
        sim->script.box.boundary[2 * axis + 1] = word[length - 1];
        if ((word[0] == 'p') != (word[length - 1] == 'p')) {
            return qn_args_fail(args, "both faces of an axis must be periodic, or neither");
        }
    }
    return qn_args_end(args);
}

qn_status sp_create_box_command(void *state, qn_args *args) {
    sp_state *sim = state;
    QN_TRY(qn_require_no_box(&sim->script, args));
    double lo[3], hi[3];
    for (int axis = 0; axis < 3; axis++) {
        lo[axis] = qn_arg_real(args, qn_face_name(2 * axis));
        hi[axis] = qn_arg_real(args, qn_face_name(2 * axis + 1));
    }
    QN_TRY(qn_args_end(args));
    sim->script.clock.step = 0; /* as in SPARTA, whatever reset_timestep said before */
    sim->script.clock.time_base = 0;
    return sp_box_create(sim->script.app, &sim->script.box, lo, hi);
}

qn_status sp_bound_modify_command(void *state, qn_args *args) {
    sp_state *sim = state;
    bool chosen[6] = {0};
    do {
        chosen[qn_arg_choice(args, "face", SP_FACE_NAMES)] = true;
    } while (qn_args_left(args) && qn_find_choice(qn_arg_peek(args, 0), "collide|react") < 0);
    if (qn_arg_choice(args, "bound_modify keyword", "collide|react") == 1) {
        return qn_args_fail(args, "surface chemistry (bound_modify react) is not supported");
    }
    const sp_named_wall *wall = qn_arg_named(args, "surf_collide model", sim->walls.models);
    QN_TRY(qn_args_end(args));
    for (int face = 0; face < 6; face++) {
        if (!chosen[face]) continue;
        if (sim->script.box.boundary[face] != 's') {
            return qn_args_fail(args, "face %s takes a wall model only if its boundary is s",
                                qn_face_name(face));
        }
        sim->walls.of_face[face] = wall;
    }
    return QN_OK;
}

qn_status sp_create_particles_command(void *state, qn_args *args) {
    sp_state *sim = state;
    QN_TRY(sp_require_grid(&sim->domain, args));
    if (!sim->particles.seed) return qn_args_fail(args, "create_particles must come after seed");
    const int mixture_index = sp_gas_arg_mixture(&sim->gas, args);
    (void)qn_arg_choice(args, "create_particles style", "n");
    const int64_t wanted = qn_arg_int(args, "particle count", 0, INT64_MAX);
    const qn_region *within = NULL;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "region")) {
            within = qn_arg_named(args, "region", sim->script.regions);
        } else if (qn_arg_is(args, "global") || qn_arg_is(args, "cut")) {
            (void)qn_arg_yes_no(args, "flag");
        } else if (!qn_arg_is(args, "twopass")) {
            qn_arg_unknown(args, "create_particles keyword");
        }
    }
    QN_TRY(qn_args_end(args));
    int64_t created = 0;
    sim->particles.result_bytes = sp_result_bytes(sim);
    QN_TRY(sp_fill_region(&sim->particles, mixture_index, within, wanted, &created));
    qn_print(sim->script.app, "Created %" PRId64 " particles\n", created);
    return QN_OK;
}
