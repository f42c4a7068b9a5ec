/* The commands that shape the box and divide it among the ranks. */
#include <string.h>

#include "commands/commands.h"
#include "system/division.h"

qn_status md_boundary_command(void *state, qn_args *args) {
    md_system *sys = &((md_state *)state)->sys;
    QN_TRY(qn_require_no_box(state, args));
    char faces[6];
    for (int face = 0; face < 6; face += 2) {
        const char *word = qn_arg_word(args, "boundary");
        QN_TRY(qn_args_status(args));
        const size_t letters = strlen(word);
        if (letters < 1 || letters > 2 || strspn(word, "pfsm") != letters)
            return qn_fail(QN_BAD_INPUT, "a boundary is one or two of p, f, s and m, not `%s`",
                           word);
        faces[face] = word[0];
        faces[face + 1] = word[letters - 1];
    }
    QN_TRY(qn_args_end(args));
    return md_set_boundary(sys, sys->box.dimension, faces);
}

qn_status md_dimension_command(void *state, qn_args *args) {
    md_system *sys = &((md_state *)state)->sys;
    const int dimension = 2 + qn_arg_choice(args, "dimension", "2|3");
    QN_TRY(qn_args_end(args));
    QN_TRY(qn_require_no_box(state, args));
    return md_set_boundary(sys, dimension, sys->script->box.boundary);
}

qn_status md_processors_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_no_box(&md->script, args));
    int wanted[3];
    for (int axis = 0; axis < 3; axis++)
        wanted[axis] =
            qn_arg_is(args, "*") ? 0 : (int)qn_arg_int(args, "number of ranks", 1, INT32_MAX);

    /* These only suggest which rank gets which subdomain. */
    const bool placed = qn_args_left(args) > 0;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "grid"))
            qn_arg_choice(args, "grid style", "onelevel|numa");
        else if (qn_arg_is(args, "map"))
            qn_arg_choice(args, "map style", "cart|cart/reorder|xyz|xzy|yxz|yzx|zxy|zyx");
        else
            qn_arg_unknown(args, "keyword");
    }
    QN_TRY(qn_args_end(args));
    if (placed) md_say_no_effect(md, MD_IDLE_PLACEMENT);
    for (int axis = 0; axis < 3; axis++) md->sys.processors[axis] = wanted[axis];
    return qn_brick_grid(md->sys.app->ranks, (const double[]){1, 1, 1}, wanted);
}

qn_status md_comm_style_command(void *state, qn_args *args) {
    md_state *md = state;
    const bool tiled = qn_arg_choice(args, "comm_style", "brick|tiled") == 1;
    QN_TRY(qn_args_end(args));
    md->ghosts.tiled = tiled;
    if (!tiled) md_return_to_bricks(&md->sys.box, md->sys.app->rank);
    return QN_OK;
}

qn_status md_comm_modify_command(void *state, qn_args *args) {
    md_ghosts *ghosts = &((md_state *)state)->ghosts;
    do {
        if (qn_arg_is(args, "vel"))
            ghosts->velocities = qn_arg_yes_no(args, "vel");
        else if (qn_arg_is(args, "mode"))
            qn_arg_choice(args, "mode", "single");
        else if (qn_arg_is(args, "cutoff"))
            ghosts->least_depth = qn_arg_real_in(args, "cutoff", 0, 1e30);
        else
            qn_arg_unknown(args, "keyword");
    } while (qn_args_left(args));
    return qn_args_end(args);
}
