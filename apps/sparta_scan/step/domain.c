#include "step/domain.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    named id;
    box_face face;
} wall_model;

/* The lists' offsets, a collision account, and the weights of a rebalancing. */
enum { BYTES_PER_CELL = 32 };

const char *face_name(int face) {
    static const char *const names[] = {"xlo", "xhi", "ylo", "yhi", "zlo", "zhi"};
    return names[face];
}

qn_box domain_whole(const simulation *sim) {
    const int32_t *cells = sim->domain.grid.cells;
    return qn_box_of_size(cells[0], cells[1], cells[2]);
}

qn_box domain_mine(const simulation *sim) {
    return sim->domain.partition.box[sim->app->rank];
}

static qn_status require_no_box(const simulation *sim, qn_args *args) {
    if (!sim->domain.has_box) return QN_OK;
    return qn_args_fail(args, "%s cannot follow create_box or read_restart", qn_args_command(args));
}

qn_status dimension_command(void *state, qn_args *args) {
    simulation *sim = state;
    QN_TRY(require_no_box(sim, args));
    sim->domain.grid.dimension = (int32_t)qn_arg_int(args, "dimension", 2, 3);
    return qn_args_end(args);
}

qn_status boundary_command(void *state, qn_args *args) {
    simulation *sim = state;
    QN_TRY(require_no_box(sim, args));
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
        sim->domain.boundary[2 * axis] = word[0];
        sim->domain.boundary[2 * axis + 1] = word[length - 1];
        if ((word[0] == 'p') != (word[length - 1] == 'p')) {
            return qn_args_fail(args, "both faces of an axis must be periodic, or neither");
        }
    }
    return qn_args_end(args);
}

qn_status domain_create_box(simulation *sim, const double lo[3], const double hi[3]) {
    cell_grid *grid = &sim->domain.grid;
    for (int axis = 0; axis < 3; axis++) {
        const double length = hi[axis] - lo[axis];
        if (!(length >= 1e-30 && length <= 1e30)) {
            return qn_fail(QN_BAD_INPUT, "%s must be above %s, by 1e-30 to 1e30 m",
                           face_name(2 * axis + 1), face_name(2 * axis));
        }
        grid->lo[axis] = lo[axis];
        grid->hi[axis] = hi[axis];
    }
    if (grid->dimension == 2 && !(lo[2] < 0 && hi[2] > 0)) {
        return qn_fail(QN_BAD_INPUT, "in two dimensions zlo must be below 0, and zhi above");
    }
    if (grid->dimension == 2 && sim->domain.boundary[4] != 'p') {
        return qn_fail(QN_BAD_INPUT, "in two dimensions the z boundary must be p");
    }
    sim->domain.has_box = true;
    qn_print(sim->app, "Created orthogonal box = (%g %g %g) to (%g %g %g)\n", lo[0], lo[1], lo[2],
             hi[0], hi[1], hi[2]);
    return QN_OK;
}

qn_status create_box_command(void *state, qn_args *args) {
    simulation *sim = state;
    QN_TRY(require_no_box(sim, args));
    double lo[3], hi[3];
    for (int axis = 0; axis < 3; axis++) {
        lo[axis] = qn_arg_real(args, face_name(2 * axis));
        hi[axis] = qn_arg_real(args, face_name(2 * axis + 1));
    }
    QN_TRY(qn_args_end(args));
    sim->step = 0; /* as in SPARTA, whatever reset_timestep said before */
    sim->time_base = 0;
    return domain_create_box(sim, lo, hi);
}

qn_status domain_adopt(simulation *sim, qn_partition *partition) {
    domain *space = &sim->domain;
    qn_partition_free(&space->partition);
    space->partition = *partition;
    *partition = (qn_partition){0};
    for (int rank = 0; rank < space->partition.ranks; rank++) {
        if (qn_box_volume(space->partition.box[rank]) < INT32_MAX) continue;
        return qn_fail(QN_BAD_INPUT, "a rank can have at most %d cells; use more ranks",
                       INT32_MAX - 1);
    }
    const qn_box mine = domain_mine(sim);
    for (int axis = 0; axis < 3; axis++) {
        space->grid.first[axis] = (int32_t)mine.lo[axis];
        space->grid.span[axis] = (int32_t)qn_box_length(mine, axis);
    }
    sim->lists.state = LISTS_STALE;
    sim->version++;
    qn_view_free(sim->exec, &space->cuts);
    return qn_partition_cuts(sim->exec, &space->partition, &space->cuts);
}

qn_status domain_create_grid(simulation *sim, const int64_t cells[3]) {
    cell_grid *grid = &sim->domain.grid;
    if (grid->dimension == 2 && cells[2] != 1) {
        return qn_fail(QN_BAD_INPUT, "in two dimensions the grid must have one cell in z");
    }
    const double total = (double)cells[0] * (double)cells[1] * (double)cells[2];
    QN_TRY(qn_require_memory(sim->app, "the grid", total / sim->app->ranks * BYTES_PER_CELL, 0));
    grid->cell_volume = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double length = grid->hi[axis] - grid->lo[axis];
        grid->cells[axis] = (int32_t)cells[axis];
        grid->width[axis] = length / (double)cells[axis];
        grid->per_length[axis] = (double)cells[axis] / length;
        if (axis < grid->dimension) grid->cell_volume *= grid->width[axis];
        if (grid->width[axis] < 1e-12 * fmax(fabs(grid->lo[axis]), fabs(grid->hi[axis]))) {
            return qn_fail(QN_BAD_INPUT,
                           "cells of %g m are too small for their distance from the "
                           "origin; move the box there",
                           grid->width[axis]);
        }
    }
    qn_partition partition = {0};
    QN_TRY(qn_partition_recursive(domain_whole(sim), sim->app->ranks, &partition));
    QN_TRY(domain_adopt(sim, &partition));
    sim->domain.has_grid = true;
    qn_print(sim->app, "Created %" PRId64 " child grid cells\n", qn_box_volume(domain_whole(sim)));
    return QN_OK;
}

qn_status create_grid_command(void *state, qn_args *args) {
    simulation *sim = state;
    QN_TRY(require_box(sim, args));
    if (sim->domain.has_grid) return qn_args_fail(args, "the grid has already been created");
    int64_t cells[3];
    for (int axis = 0; axis < 3; axis++) cells[axis] = qn_arg_int(args, "cell count", 1, 1 << 30);
    /* The keywords say which rank gets which cell, and no result depends on that. */
    const bool assigns = qn_args_left(args) > 0;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "block")) {
            qn_args_skip(args, 3);
        } else if (qn_arg_is(args, "stride") || qn_arg_is(args, "clump")) {
            qn_args_skip(args, 1);
        } else if (qn_find_choice(qn_arg_peek(args, 0), "levels|level|subset|region") >= 0) {
            return qn_args_fail(args, "grid refinement (create_grid %s) is not supported",
                                qn_arg_peek(args, 0));
        } else if (!qn_arg_is(args, "random")) {
            qn_arg_unknown(args, "create_grid keyword");
        }
    }
    QN_TRY(qn_args_end(args));
    if (assigns) {
        qn_mention_no_effect(sim->app, "create_grid's assignment of cells",
                             "the grid is bisected into a block for each rank");
    }
    return domain_create_grid(sim, cells);
}

static double arg_bound(const simulation *sim, qn_args *args, int face) {
    const cell_grid *grid = &sim->domain.grid;
    if (qn_arg_is(args, "INF")) return face % 2 ? INFINITY : -INFINITY;
    if (qn_arg_is(args, "EDGE")) {
        return require_box(sim, args) == QN_OK ? (face % 2 ? grid->hi : grid->lo)[face / 2] : 0;
    }
    return qn_arg_real(args, face_name(face));
}

qn_status region_command(void *state, qn_args *args) {
    simulation *sim = state;
    region block = {0};
    named_arg(args, "region ID", block.id.name);
    (void)qn_arg_choice(args, "region style", "block");
    for (int axis = 0; axis < 3; axis++) {
        block.lo[axis] = arg_bound(sim, args, 2 * axis);
        block.hi[axis] = arg_bound(sim, args, 2 * axis + 1);
        if (block.lo[axis] > block.hi[axis]) {
            return qn_args_fail(args, "the region's %s is above its %s", face_name(2 * axis),
                                face_name(2 * axis + 1));
        }
    }
    if (qn_arg_is(args, "side") && qn_arg_choice(args, "side", "in|out") == 1) {
        return qn_args_fail(args, "region side out is not supported; use several blocks");
    }
    QN_TRY(qn_args_end(args));
    void *added;
    QN_TRY(named_add(&sim->domain.regions, "region", block.id.name, sizeof block, &added));
    *(region *)added = block;
    return QN_OK;
}

qn_status surf_collide_command(void *state, qn_args *args) {
    simulation *sim = state;
    wall_model wall = {.face.kind = FACE_MIRROR};
    named_arg(args, "surf_collide ID", wall.id.name);
    if (qn_arg_style(args, "surf_collide style", "specular|diffuse") == 1) {
        wall.face.kind = FACE_DIFFUSE;
        wall.face.temp = qn_arg_positive(args, "wall temperature");
        wall.face.accommodation = qn_arg_real_in(args, "accommodation", 0, 1);
        if (qn_arg_is(args, "translate")) {
            for (int axis = 0; axis < 3; axis++) {
                wall.face.velocity[axis] = qn_arg_real(args, "wall velocity");
            }
        }
        if (qn_args_left(args)) qn_arg_unknown(args, "surf_collide keyword");
    }
    QN_TRY(qn_args_end(args));
    void *added;
    QN_TRY(named_add(&sim->domain.walls, "surf_collide", wall.id.name, sizeof wall, &added));
    *(wall_model *)added = wall;
    return QN_OK;
}

qn_status bound_modify_command(void *state, qn_args *args) {
    simulation *sim = state;
    bool chosen[6] = {0};
    do {
        chosen[qn_arg_choice(args, "face", FACE_NAMES)] = true;
    } while (qn_args_left(args) && qn_find_choice(qn_arg_peek(args, 0), "collide|react") < 0);
    if (qn_arg_choice(args, "bound_modify keyword", "collide|react") == 1) {
        return qn_args_fail(args, "surface chemistry (bound_modify react) is not supported");
    }
    const wall_model *wall = named_arg_existing(sim->domain.walls, args, "surf_collide model");
    QN_TRY(qn_args_end(args));
    for (int face = 0; face < 6 && wall; face++) {
        if (!chosen[face]) continue;
        if (sim->domain.boundary[face] != 's') {
            return qn_args_fail(args, "face %s takes a wall model only if its boundary is s",
                                face_name(face));
        }
        snprintf(sim->domain.wall[face], NAME_SIZE, "%s", wall->id.name);
    }
    return QN_OK;
}

qn_status domain_faces(const simulation *sim, box_face faces[6]) {
    for (int face = 0; face < 6; face++) {
        const char letter = sim->domain.boundary[face];
        faces[face] = (box_face){.kind = letter == 'p'   ? FACE_PERIODIC
                                         : letter == 'o' ? FACE_OPEN
                                                         : FACE_MIRROR};
        if (letter != 's') continue;
        const wall_model *wall = named_find(sim->domain.walls, sim->domain.wall[face]);
        if (!wall) {
            return qn_fail(QN_BAD_INPUT, "face %s needs a wall model: bound_modify %s collide ID",
                           face_name(face), face_name(face));
        }
        if (wall->face.velocity[face / 2] != 0) {
            return qn_fail(QN_BAD_INPUT, "wall model %s can translate only along face %s",
                           wall->id.name, face_name(face));
        }
        faces[face] = wall->face;
    }
    return QN_OK;
}
