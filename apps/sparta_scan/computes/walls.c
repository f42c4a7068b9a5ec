/* compute surf and compute boundary: what the last step's particles gave each element, or each face
 * of the box, for each group of a mixture. */
#include "computes/styles.h"

typedef struct {
    qn_source source;
    int mixture;
    bool per_area;
    sp_listed_tally listed;
} wall_compute;

static qn_status take_values(wall_compute *compute, qn_args *args) {
    static const char of_faces[] = "n|nwt|nflux|mflux|press|shx|shy|shz|ke|erot|evib|etot";
    sp_wall_tally *tally = &compute->listed.tally;
    do {
        if (tally->value_count == SP_TALLY_VALUE_LIMIT)
            return qn_args_fail(args, "a compute can have at most %d values", SP_TALLY_VALUE_LIMIT);
        const int value = qn_find_choice(qn_arg_peek(args, 0), SP_WALL_VALUE_NAMES);
        (void)qn_arg_choice(args, "compute value",
                            tally->of_faces ? of_faces : SP_WALL_VALUE_NAMES);
        tally->value[tally->value_count++] = (uint8_t)value;
    } while (qn_args_left(args) &&
             (tally->of_faces || qn_find_choice(qn_arg_peek(args, 0), "norm|com") < 0));
    return qn_args_status(args);
}

static qn_status take_keywords(wall_compute *compute, qn_args *args) {
    sp_wall_tally *tally = &compute->listed.tally;
    bool has_centre = false;
    compute->per_area = true;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "norm")) {
            compute->per_area = qn_arg_choice(args, "norm", "flux|flow") == 0;
        } else if (qn_arg_is(args, "com")) {
            for (int axis = 0; axis < 3; axis++)
                tally->centre[axis] = qn_arg_real_in(args, "centre of mass", -1e30, 1e30);
            has_centre = true;
        } else {
            qn_arg_unknown(args, "compute surf keyword");
        }
    }
    for (int n = 0; n < tally->value_count && !has_centre; n++)
        if (tally->value[n] >= SP_TALLY_TORQUE && tally->value[n] < SP_TALLY_PRESSURE)
            return qn_args_fail(args, "a torque needs the point that it is about: com X Y Z");
    return qn_args_end(args);
}

/* The surface and the mixture may have grown since the compute was defined. */
static qn_status fit(qn_context *context, void *self) {
    wall_compute *compute = self;
    sp_wall_tally *tally = &compute->listed.tally;
    QN_TRY(sp_require_same_groups(context, compute->mixture, tally->groups));
    sp_mixture_groups(&context->particles->gas->mixtures[compute->mixture], tally->group_of);
    return sp_tally_fit(context->particles, &compute->listed,
                        tally->of_faces ? compute->source.rows
                                        : sp_surface_count(context->domain->surface));
}

static qn_status define(qn_context *context, void *self, qn_args *args) {
    wall_compute *compute = self;
    qn_source *source = self;
    sp_wall_tally *tally = &compute->listed.tally;
    const sp_surface *surface = context->domain->surface;
    QN_TRY(sp_require_grid(context->domain, args));
    tally->of_faces = source->style == &sp_compute_boundary;
    if (!tally->of_faces) tally->element_group = qn_arg_group_of(&surface->groups, args);
    compute->mixture = sp_gas_arg_mixture(context->particles->gas, args);
    tally->groups = context->particles->gas->mixtures[compute->mixture].groups;
    QN_TRY(take_values(compute, args));
    QN_TRY(take_keywords(compute, args));
    if (tally->groups == 0) return qn_args_fail(args, "the compute's mixture has no species");
    source->columns = tally->groups * tally->value_count;
    source->scope = tally->of_faces ? NULL : context->elements;
    source->rows = tally->of_faces ? 2 * context->script->box.dimension : 0;
    return fit(context, self);
}

/* Until there has been a step there are only zeros, which no average should take in. */
static qn_status update(qn_context *context, void *self) {
    wall_compute *compute = self;
    qn_source *source = self;
    const sp_particle_store *p = context->particles;
    if (!context->script->run.active) QN_TRY(fit(context, self));
    if (!compute->listed.has_step) source->averages = QN_AVERAGES_ZERO;
    qn_f64_2d values;
    QN_TRY(qn_view_create(p->exec, &values, "walls' values", QN_HOST,
                          source->scope ? source->scope->set->count : source->rows,
                          source->columns));
    qn_status status = sp_tally_gather(p, &compute->listed.tally, compute->per_area, 1, values);
    if (!source->scope)
        memcpy(source->vector, values.data, (size_t)qn_view_size(values) * sizeof(double));
    else if (status == QN_OK)
        status = qn_view_copy(p->exec, source->values, values);
    qn_view_free(p->exec, &values);
    return status;
}

static void destroy(qn_context *context, void *self) {
    sp_tally_destroy(context->particles, &((wall_compute *)self)->listed);
}

bool sp_describe_wall_column(FILE *text, const qn_source *source, int column) {
    if (source->style->update != update) return false;
    const wall_compute *compute = (const wall_compute *)source;
    const sp_wall_tally *tally = &compute->listed.tally;
    fprintf(text, " (wall value %d %d about %a %a %a on %d of",
            tally->value[column % tally->value_count], compute->per_area, tally->centre[0],
            tally->centre[1], tally->centre[2], tally->element_group);
    for (int species = 0; species < SP_SPECIES_LIMIT; species++)
        if (tally->group_of[species] == column / tally->value_count) fprintf(text, " %d", species);
    return true;
}

#define WALL_STYLE                                                                                 \
    {                                                                                              \
        .bytes = sizeof(wall_compute), .define = define, .update = update,                         \
        .at[SP_STAGE_SETUP] = fit, .destroy = destroy                                              \
    }

const qn_style sp_compute_surf = WALL_STYLE, sp_compute_boundary = WALL_STYLE;
