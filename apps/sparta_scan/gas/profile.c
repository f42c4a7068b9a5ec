/* SPARTA's files for fix emit/face/file. A section is its name, the lines NI or NIJ, NV, VALUES,
 * IMESH and JMESH, and a row for each point. */
#include "gas/profile.h"

#include <stdlib.h>
#include <string.h>

static qn_status find_section(qn_text *text, const char *section) {
    while (qn_text_more(text)) {
        const qn_args *row = qn_text_row(text);
        if (qn_args_left(row) == 1 && strcmp(qn_arg_peek(row, 0), section) == 0) return QN_OK;
    }
    QN_TRY(qn_text_status(text));
    return qn_fail(QN_BAD_INPUT, "%s has no section %s", qn_text_name(text), section);
}

static qn_args *row_with(qn_text *text, const char *keyword) {
    qn_args *row = qn_text_row(text);
    (void)qn_arg_choice(row, "keyword", keyword);
    return row;
}

static qn_status read_columns(qn_text *text, const sp_gas_description *gas,
                              sp_face_profile *profile) {
    qn_args *row = row_with(text, "NV");
    const int columns = (int)qn_arg_int(row, "number of values", 1, SP_PROFILE_KINDS);
    QN_TRY(qn_args_end(row));
    row = row_with(text, "VALUES");
    while (profile->columns < columns) {
        const char *name = qn_arg_word(row, "name of a value");
        QN_TRY(qn_args_status(row));
        const int plain = qn_find_choice(name, SP_PROFILE_NAMES),
                  species = sp_gas_find_species(gas, name);
        if (plain < 0 && species < 0)
            return qn_args_fail(row, "'%s' is neither a species nor one of %s", name,
                                SP_PROFILE_NAMES);
        const int kind = plain >= 0 ? plain : SP_PROFILE_FRACTION + species;
        if (sp_profile_has(profile, kind)) return qn_args_fail(row, "%s is named twice", name);
        profile->kind[profile->columns++] = kind;
    }
    return qn_args_end(row);
}

static qn_status read_mesh(qn_text *text, int axis, sp_face_profile *profile) {
    qn_args *row = row_with(text, axis ? "JMESH" : "IMESH");
    double *mesh = profile->mesh[axis];
    for (int64_t n = 0; n < profile->points[axis]; n++) {
        mesh[n] = qn_arg_real_in(row, "coordinate", -1e30, 1e30);
        if (n > 0 && mesh[n] <= mesh[n - 1]) qn_args_fail(row, "the coordinates must increase");
    }
    return qn_args_end(row);
}

static qn_status read_point(qn_args *row, sp_face_profile *profile) {
    const int64_t i = qn_arg_int(row, "index", 1, profile->points[0]) - 1;
    const int64_t j =
        profile->points[1] > 1 ? qn_arg_int(row, "index", 1, profile->points[1]) - 1 : 0;
    double *values = profile->values + (i * profile->points[1] + j) * profile->columns;
    if (!isnan(values[0])) qn_args_fail(row, "this point has had a row already");
    for (int column = 0; column < profile->columns; column++) {
        const int kind = profile->kind[column];
        const bool has_sign = kind >= SP_PROFILE_STREAM && kind < SP_PROFILE_TEMP;
        values[column] = qn_arg_real_in(row, "value", has_sign ? -1e100 : 0,
                                        kind >= SP_PROFILE_FRACTION ? 1 : 1e100);
    }
    return qn_args_end(row);
}

qn_status sp_profile_read(qn_text *text, const char *section, int dimension,
                          const sp_gas_description *gas, sp_face_profile *profile) {
    QN_TRY(find_section(text, section));
    qn_args *row = row_with(text, dimension == 2 ? "NI" : "NIJ");
    for (int axis = 0; axis < 2; axis++)
        profile->points[axis] =
            axis + 1 < dimension ? qn_arg_int(row, "number of points", 2, QN_LINE_LIMIT) : 1;
    QN_TRY(qn_args_end(row));
    QN_TRY(read_columns(text, gas, profile));
    const int64_t points = profile->points[0] * profile->points[1];
    if (points * profile->columns > SP_PROFILE_VALUE_LIMIT)
        return qn_text_fail(text, "a section can have at most %d values", SP_PROFILE_VALUE_LIMIT);
    for (int axis = 0; axis + 1 < dimension; axis++) {
        QN_TRY(qn_calloc("a profile", profile->points[axis], sizeof(double), &profile->mesh[axis]));
        QN_TRY(read_mesh(text, axis, profile));
    }
    QN_TRY(qn_calloc("a profile", points * profile->columns, sizeof(double), &profile->values));
    for (int64_t n = 0; n < points; n++) profile->values[n * profile->columns] = NAN;
    for (int64_t n = 0; n < points; n++) QN_TRY(read_point(qn_text_row(text), profile));
    return QN_OK;
}

void sp_profile_free(sp_face_profile *profile) {
    free(profile->mesh[0]);
    free(profile->mesh[1]);
    free(profile->values);
}

bool sp_profile_has(const sp_face_profile *profile, int kind) {
    for (int column = 0; column < profile->columns; column++)
        if (profile->kind[column] == kind) return true;
    return false;
}

/* The points on either side of a coordinate, and the share of the second. */
static double bracket(const sp_face_profile *profile, int axis, double x, int64_t around[2]) {
    const double *mesh = profile->mesh[axis];
    around[0] = 0;
    around[1] = profile->points[axis] - 1;
    while (around[1] - around[0] > 1) {
        const int64_t middle = (around[0] + around[1]) / 2;
        around[mesh[middle] > x] = middle;
    }
    return mesh ? (x - mesh[around[0]]) / (mesh[around[1]] - mesh[around[0]]) : 0;
}

static double *target_of(int kind, sp_mixture *mix, double *pressure) {
    sp_gas_state *state = &mix->state;
    double *const targets[] = {&state->nrho,      &state->stream[0], &state->stream[1],
                               &state->stream[2], &state->temp,      &state->trot,
                               &state->tvib,      pressure};
    if (kind < SP_PROFILE_FRACTION) return targets[kind];
    for (int member = 0; member < mix->members; member++)
        if (mix->species[member] == kind - SP_PROFILE_FRACTION) return &mix->fraction[member];
    return NULL;
}

void sp_profile_apply(const sp_face_profile *profile, const double place[2], sp_mixture *mix,
                      double *pressure) {
    int64_t i[2], j[2];
    const double along = bracket(profile, 0, place[0], i),
                 across = bracket(profile, 1, place[1], j);
    for (int column = 0; column < profile->columns; column++) {
        double value = 0, *target = target_of(profile->kind[column], mix, pressure);
        for (int corner = 0; corner < 4; corner++) {
            const int64_t point = i[corner / 2] * profile->points[1] + j[corner % 2];
            value += (corner / 2 ? along : 1 - along) * (corner % 2 ? across : 1 - across) *
                     profile->values[point * profile->columns + column];
        }
        if (target) *target = value;
    }
}
