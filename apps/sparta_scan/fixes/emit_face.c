/* fix emit/face and fix emit/face/file: gas from outside flows in through faces of the box. Each
 * leaf on a face has an inlet, whose gas is the mixture's or that of a profile. */
#include "fixes/emit.h"
#include "gas/profile.h"
#include "geometry/boundary.h"

typedef struct {
    sp_emitter emitter;
    bool face[6];
    double pressure, temp; /* of a subsonic face; without a temperature it follows its cells */
    sp_face_profile profile;
    double profile_share;
    bool has_gas, opposes_stream[6]; /* anywhere on this rank */
} emit_face;

/* The axes in a face, the lower first. */
static int axis_in(int face, int which) {
    return which == 0 ? face / 2 == 0 : face / 2 == 2 ? 1 : 2;
}

static void narrow(sp_bounds *box, int axis, double lo, double hi) {
    box->lo[axis] = fmax(box->lo[axis], lo);
    box->hi[axis] = fmin(box->hi[axis], hi);
}

/* Narrows a leaf's face to the profile's mesh, and gives the gas that of its centre. */
static void apply_profile(const emit_face *fix, int face, sp_bounds *box, sp_mixture *mix,
                          sp_inlet *inlet) {
    const sp_face_profile *profile = &fix->profile;
    double place[2] = {0, 0};
    for (int n = 0; n < 2 && profile->mesh[n]; n++) {
        const int axis = axis_in(face, n);
        narrow(box, axis, profile->mesh[n][0], profile->mesh[n][profile->points[n] - 1]);
        place[n] = 0.5 * (box->lo[axis] + box->hi[axis]);
    }
    sp_profile_apply(profile, place, mix, &inlet->pressure);
}

/* Gives the inlet its place, and returns its area. */
static double shape_inlet(const sp_bounds *box, int dimension, int face, sp_inlet *inlet) {
    double area = box->lo[face / 2] <= box->hi[face / 2];
    sp_copy(box->lo, inlet->origin);
    if (dimension == 2) area *= box->lo[2] <= box->hi[2];
    for (int n = 0; n + 1 < dimension; n++) {
        const int axis = axis_in(face, n);
        inlet->edge[n][axis] = box->hi[axis] - box->lo[axis];
        area *= fmax(inlet->edge[n][axis], 0);
    }
    return area;
}

/* A count is shared equally by the leaves' faces, whatever their areas. */
static qn_status add_leaf(qn_context *context, emit_face *fix, sp_mixture *mix, int face,
                          int32_t cell, int64_t key) {
    const sp_cell_grid *grid = &context->domain->host;
    sp_inflow *inflow = &fix->emitter.inflow;
    const sp_cell_info info = sp_grid_cell_info(grid, cell);
    sp_bounds box = sp_grid_id_bounds(grid, info.id);
    const int across = face / 2;
    const double plane = face % 2 ? grid->hi[across] : grid->lo[across];
    if (info.piece > 1 || (face % 2 ? box.hi : box.lo)[across] != plane ||
        sp_grid_gas_volume(grid, cell) == 0)
        return QN_OK;
    fix->has_gas = true;
    box.lo[across] = box.hi[across] = plane;
    if (grid->dimension == 2) box.lo[2] = box.hi[2] = 0;

    sp_inlet inlet = {.pressure = fix->pressure,
                      .element = SP_NO_ELEMENT,
                      .is_obstructed = info.kind == SP_CELL_CUT,
                      .finds_temp =
                          fix->temp == 0 && !sp_profile_has(&fix->profile, SP_PROFILE_TEMP)};
    sp_face_normal(face, inlet.normal);
    const double whole = shape_inlet(&box, grid->dimension, face, &inlet);
    if (fix->profile.columns) apply_profile(fix, face, &box, mix, &inlet);
    for (int axis = 0; axis < 3 && inflow->region; axis++)
        narrow(&box, axis, inflow->region->lo[axis], inflow->region->hi[axis]);
    const double area = shape_inlet(&box, grid->dimension, face, &inlet);
    if (area == 0) return QN_OK;
    double centre[3], shares[SP_SPECIES_LIMIT];
    sp_bounds_centre(&box, grid->dimension, centre);
    inlet.cell = info.piece ? sp_grid_nearest_cell(grid, centre) : cell;
    inlet.area = area * fix->profile_share;
    const double size = area / whole / (6 * (double)context->domain->total_leaves);
    QN_TRY(sp_emitter_weigh(&fix->emitter, mix, size, &inlet, shares));
    fix->opposes_stream[face] |=
        inlet.weight > 0 && !inflow->is_subsonic && sp_dot(inlet.stream, inlet.normal) < 0;
    return sp_inflow_add(inflow, &inlet, mix, shares, key);
}

/* The face's roots have the keys from `first_key` on. */
static qn_status add_face(qn_context *context, emit_face *fix, sp_mixture *mix, int face,
                          int64_t first_key) {
    const sp_grid_domain *domain = context->domain;
    qn_box all = domain->partition.whole;
    all.lo[face / 2] = face % 2 ? all.hi[face / 2] - 1 : 0;
    all.hi[face / 2] = all.lo[face / 2] + 1;
    const qn_box mine = qn_box_intersection(all, domain->partition.mine);
    for (int64_t n = 0; n < qn_box_volume(mine); n++) {
        int64_t at[3];
        qn_box_cell(mine, n, at);
        const int32_t root =
            sp_grid_local_root(&domain->host, (int32_t)at[0], (int32_t)at[1], (int32_t)at[2]);
        for (int32_t index = 0; index < sp_grid_cells_in_root(&domain->host, root); index++)
            QN_TRY(add_leaf(context, fix, mix, face,
                            sp_grid_cell_of_root(&domain->host, root, index),
                            first_key + qn_box_number(all, at[0], at[1], at[2])));
    }
    return QN_OK;
}

static qn_status list_inlets(qn_context *context, void *self) {
    emit_face *fix = self;
    const sp_cell_grid *grid = &context->domain->host;
    sp_mixture mix = context->particles->gas->mixtures[fix->emitter.inflow.mixture];
    /* The internal modes keep the mixture's temperatures, whatever a profile makes of `temp`. */
    mix.state = sp_mixture_state(context->particles->gas, &mix);
    if (fix->temp > 0) mix.state.temp = fix->temp;
    int64_t keys = 0;
    qn_status status = QN_OK;
    for (int face = 0; face < 6; face++) {
        if (!fix->face[face]) continue;
        if (status == QN_OK) status = add_face(context, fix, &mix, face, keys);
        keys += sp_grid_total_roots(grid) / grid->cells[face / 2];
    }
    QN_TRY(qn_comm_agree(context->particles->comm, status));
    return sp_inflow_finish(&fix->emitter.inflow, keys);
}

static qn_status setup(qn_context *context, void *self) {
    emit_face *fix = self;
    qn_app *app = context->script->app;
    const char *name = fix->emitter.source.id.name;
    fix->has_gas = false;
    memset(fix->opposes_stream, 0, sizeof fix->opposes_stream);
    QN_TRY(sp_emitter_setup(context, self));
    int32_t found[7] = {[6] = fix->has_gas};
    for (int face = 0; face < 6; face++) found[face] = fix->opposes_stream[face];
    qn_comm_reduce(app->comm, QN_OP_MAX, QN_I32, found, QN_COUNT_OF(found));
    for (int face = 0; face < 6; face++)
        if (found[face])
            qn_warn(app, "fix %s emits against the stream at face %s", name, qn_face_name(face));
    if (found[6]) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "the faces of fix %s are all inside a body; if the surface that begins with "
                   "element 1 is inverted, give read_surf the keyword 'invert'",
                   name);
}

static qn_status bound(qn_context *context, void *self) {
    const emit_face *fix = self;
    const sp_face_profile *profile = &fix->profile;
    sp_raise_bound(&context->hottest, fix->temp, NULL);
    for (int64_t n = 0; n < profile->points[0] * profile->points[1] * profile->columns; n++) {
        const int kind = profile->kind[n % profile->columns];
        double stream[3] = {0, 0, 0};
        if (kind >= SP_PROFILE_STREAM && kind < SP_PROFILE_TEMP)
            stream[kind - SP_PROFILE_STREAM] = profile->values[n];
        const bool is_temp = kind >= SP_PROFILE_TEMP && kind <= SP_PROFILE_TVIB;
        sp_raise_bound(&context->hottest, is_temp ? profile->values[n] : 0, stream);
    }
    return sp_emitter_bound(context, self);
}

static void take_faces(const qn_context *context, emit_face *fix, bool several, qn_args *args) {
    const int faces = 2 * context->script->box.dimension;
    do {
        const int chosen =
            qn_arg_choice(args, "face", several ? SP_FACE_NAMES "|all" : SP_FACE_NAMES);
        if (chosen >= faces && chosen < 6)
            (void)qn_args_fail(args, "a two-dimensional box has no face %s", qn_face_name(chosen));
        for (int face = 0; face < faces; face++) fix->face[face] |= chosen == face || chosen == 6;
    } while (several && qn_args_left(args) &&
             qn_find_choice(qn_arg_peek(args, 0), SP_FACE_NAMES "|all") >= 0);
    for (int face = 0; face < faces; face++)
        if (fix->face[face] && context->script->box.boundary[face] == 'p')
            (void)qn_args_fail(args, "face %s is periodic, and cannot emit", qn_face_name(face));
}

static qn_status define(qn_context *context, void *self, qn_args *args) {
    emit_face *fix = self;
    sp_inflow *inflow = &fix->emitter.inflow;
    QN_TRY(sp_emitter_define(context, self, list_inlets, args));
    fix->profile_share = 1;
    take_faces(context, fix, true, args);
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "n")) {
            inflow->quota = qn_arg_int(args, "particle count", 0, INT64_MAX);
        } else if (qn_arg_is(args, "subsonic")) {
            inflow->is_subsonic = true;
            fix->pressure = qn_arg_nonnegative(args, "pressure");
            fix->temp = qn_arg_is(args, "NULL") ? 0 : qn_arg_positive(args, "temperature");
        } else if (strcmp(qn_arg_peek(args, 0), "modulate") == 0) {
            return qn_args_fail(args, "emit/face modulate is not supported");
        } else if (!sp_emitter_take_keyword(context, self, args)) {
            qn_arg_unknown(args, "emit/face keyword");
        }
    }
    if (inflow->quota && inflow->is_subsonic)
        return qn_args_fail(args, "a subsonic face cannot have a particle count");
    return QN_OK;
}

typedef struct {
    const qn_context *context;
    const char *section;
    sp_face_profile *profile;
} profile_request;

static qn_status read_profile(void *untyped, qn_text *text) {
    const profile_request *request = untyped;
    return sp_profile_read(text, request->section, request->context->script->box.dimension,
                           request->context->particles->gas, request->profile);
}

static qn_status define_with_file(qn_context *context, void *self, qn_args *args) {
    emit_face *fix = self;
    const sp_gas_description *gas = context->particles->gas;
    QN_TRY(sp_emitter_define(context, self, list_inlets, args));
    fix->profile_share = 1;
    take_faces(context, fix, false, args);
    const char *path = qn_arg_word(args, "profile file");
    profile_request request = {context, qn_arg_word(args, "section"), &fix->profile};
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "frac"))
            fix->profile_share = qn_arg_real_in(args, "frac", 0, 1);
        else if (!sp_emitter_take_keyword(context, self, args))
            qn_arg_unknown(args, "emit/face/file keyword");
    }
    QN_TRY(qn_args_end(args));
    QN_TRY(qn_deck_read(context->script->app->deck, path, read_profile, &request));
    fix->emitter.inflow.is_subsonic = sp_profile_has(&fix->profile, SP_PROFILE_PRESSURE);
    int8_t group_of[SP_SPECIES_LIMIT];
    sp_mixture_groups(&gas->mixtures[fix->emitter.inflow.mixture], group_of);
    for (int species = 0; species < gas->species_count; species++)
        if (group_of[species] < 0 && sp_profile_has(&fix->profile, SP_PROFILE_FRACTION + species))
            return qn_args_fail(args, "%s gives a fraction of %s, which is not in the mixture",
                                path, gas->species_name[species]);
    return QN_OK;
}

static void destroy(qn_context *context, void *self) {
    sp_profile_free(&((emit_face *)self)->profile);
    sp_emitter_destroy(context, self);
}

#define FACE_STYLE(definer)                                                                        \
    {                                                                                              \
        .bytes = sizeof(emit_face), .define = (definer), .update = sp_emitter_update,              \
        .at = {[SP_STAGE_BOUND] = bound,                                                           \
               [SP_STAGE_SETUP] = setup,                                                           \
               [SP_STAGE_START_OF_STEP] = sp_emitter_emit,                                         \
               [SP_STAGE_FINISH] = sp_emitter_finish},                                             \
        .destroy = destroy                                                                         \
    }

const qn_style sp_fix_emit_face = FACE_STYLE(define),
               sp_fix_emit_face_file = FACE_STYLE(define_with_file);
