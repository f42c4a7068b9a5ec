/* Matching a data file's velocities and bonds with its atoms. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/data_parser.h"

enum { ATOMS_DISTINCT, VELOCITIES_DISTINCT, VELOCITIES_MATCH, BONDS_MATCH };

/* All kinds of row start with the ID. */
static int64_t id_at(const qn_parcels *rows, int64_t n) {
    return *(const int64_t *)md_data_row(rows, n);
}

static int compare_ids(const void *a, const void *b) {
    const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

/* So that an atom's row does not depend on the number of ranks. */
static int compare_bonds(const void *a, const void *b) {
    const md_data_bond *first = a, *second = b;
    if (first->id != second->id) return compare_ids(a, b);
    return first->partner != second->partner ? compare_ids(&first->partner, &second->partner)
                                             : compare_ids(&first->type, &second->type);
}

static void sort(qn_parcels *rows, int (*compare)(const void *, const void *)) {
    if (rows->count > 0) qsort(rows->items, (size_t)rows->count, (size_t)rows->item_bytes, compare);
}

static qn_status sort_distinct(qn_parcels *rows, const char *name, int stage, int64_t *order) {
    sort(rows, compare_ids);
    for (int64_t n = 1; n < rows->count; n++) {
        if (id_at(rows, n) != id_at(rows, n - 1)) continue;
        *order = md_fault_order(stage, id_at(rows, n));
        return qn_fail(QN_BAD_INPUT, "section %s of %s has atom %" PRId64 " twice",
                       stage == ATOMS_DISTINCT ? "Atoms" : "Velocities", name, id_at(rows, n));
    }
    return QN_OK;
}

/* Moves *at on to the atom with this ID, if there is one. */
static bool seek(const qn_parcels *atoms, int64_t id, int64_t *at) {
    while (*at < atoms->count && id_at(atoms, *at) < id) ++*at;
    return *at < atoms->count && id_at(atoms, *at) == id;
}

static qn_status join_velocities(md_data *data, const char *name, int64_t *order) {
    for (int64_t n = 0, at = 0; n < data->velocities.count; n++) {
        const md_data_velocity *moving = md_data_row(&data->velocities, n);
        if (!seek(&data->atoms, moving->id, &at)) {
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

static qn_status match_bonds(md_data *data, const char *name, int *most, int64_t *order) {
    sort(&data->bonds, compare_bonds);
    int count = *most = 0;
    for (int64_t n = 0, at = 0; n < data->bonds.count; n++) {
        const int64_t id = id_at(&data->bonds, n);
        count = n > 0 && id == id_at(&data->bonds, n - 1) ? count + 1 : 1;
        *most = QN_MAX(*most, count);
        if (seek(&data->atoms, id, &at) && count <= MD_BOND_LIMIT) continue;
        *order = md_fault_order(BONDS_MATCH, id);
        if (count == 1)
            return qn_fail(QN_BAD_INPUT, "%s has a bond to atom %" PRId64 ", but no such atom",
                           name, id);
        return qn_fail(QN_BAD_INPUT, "atom %" PRId64 " of %s has more than %d bonds", id, name,
                       MD_BOND_LIMIT);
    }
    return QN_OK;
}

qn_status md_join_rows(md_data *data, const char *name, int *most_bonds, int64_t *order) {
    QN_TRY(sort_distinct(&data->atoms, name, ATOMS_DISTINCT, order));
    QN_TRY(sort_distinct(&data->velocities, name, VELOCITIES_DISTINCT, order));
    QN_TRY(join_velocities(data, name, order));
    return match_bonds(data, name, most_bonds, order);
}
