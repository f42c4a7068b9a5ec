/* Matching a data file's velocities with its atoms. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/data_parser.h"

enum { ATOMS_DISTINCT, VELOCITIES_DISTINCT, VELOCITIES_MATCH };

/* Both kinds of row start with the ID. */
static int64_t id_at(const qn_parcels *rows, int64_t n) {
    return *(const int64_t *)md_data_row(rows, n);
}

static int compare_ids(const void *a, const void *b) {
    const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static qn_status sort_distinct(qn_parcels *rows, const char *name, int stage, int64_t *order) {
    if (rows->count > 0)
        qsort(rows->items, (size_t)rows->count, (size_t)rows->item_bytes, compare_ids);
    for (int64_t n = 1; n < rows->count; n++) {
        if (id_at(rows, n) != id_at(rows, n - 1)) continue;
        *order = md_fault_order(stage, id_at(rows, n));
        return qn_fail(QN_BAD_INPUT, "section %s of %s has atom %" PRId64 " twice",
                       stage == ATOMS_DISTINCT ? "Atoms" : "Velocities", name, id_at(rows, n));
    }
    return QN_OK;
}

qn_status md_join_velocities(md_data *data, const char *name, int64_t *order) {
    QN_TRY(sort_distinct(&data->atoms, name, ATOMS_DISTINCT, order));
    QN_TRY(sort_distinct(&data->velocities, name, VELOCITIES_DISTINCT, order));
    for (int64_t n = 0, at = 0; n < data->velocities.count; n++) {
        const md_data_velocity *moving = md_data_row(&data->velocities, n);
        while (at < data->atoms.count && id_at(&data->atoms, at) < moving->id) at++;
        if (at == data->atoms.count || id_at(&data->atoms, at) != moving->id) {
            *order = md_fault_order(VELOCITIES_MATCH, moving->id);
            return qn_fail(QN_BAD_INPUT, "%s has a velocity for atom %" PRId64 ", but no such atom",
                           name, moving->id);
        }
        md_atom *atom = md_data_row(&data->atoms, at);
        memcpy(atom->v, moving->v, sizeof atom->v);
        if (data->atom_style == MD_SPHERES)
            memcpy(((md_sphere *)atom)->omega, moving->omega, sizeof moving->omega);
    }
    return QN_OK;
}
