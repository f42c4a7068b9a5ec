#include "system/topology.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <quern/sort.h>

/* The array doubles whenever its count is a power of two. */
qn_status md_push(qn_parcels *parcels, const void *item) {
    const int64_t count = parcels->count, bytes = parcels->item_bytes;
    if ((count & (count - 1)) == 0) {
        void *items = realloc(parcels->items, (size_t)(QN_MAX(2 * count, 1) * bytes));
        if (items == NULL)
            return qn_fail(QN_SYSTEM_FAILED, "out of host memory for atoms or bonds");
        parcels->items = items;
    }
    memcpy((char *)parcels->items + parcels->count++ * bytes, item, (size_t)bytes);
    return QN_OK;
}

qn_status md_push_bond(qn_parcels *ends, int64_t first, int64_t second, int type) {
    QN_TRY(md_push(ends, &(md_link){first, second, type}));
    return md_push(ends, &(md_link){second, first, type});
}

static int compare(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

/* Of one atom. */
static int compare_links(const void *first, const void *second) {
    const md_link *a = first, *b = second;
    return a->partner != b->partner ? compare(a->partner, b->partner) : compare(a->value, b->value);
}

/* It leaves each atom's links in any order. */
static qn_status sort_by_id(qn_exec *exec, qn_parcels *links) {
    const md_link *link = links->items;
    qn_u64_1d ids, keys;
    qn_i32_1d order, values;
    QN_TRY(qn_view_create(exec, &ids, "links' IDs", QN_HOST | QN_UNINITIALIZED, links->count));
    QN_TRY(qn_view_create(exec, &order, "links' order", QN_HOST | QN_UNINITIALIZED, links->count));
    int bits = 0;
    for (int64_t n = 0; n < links->count; n++) {
        ids.data[n] = (uint64_t)link[n].id;
        order.data[n] = (int32_t)n;
        while (link[n].id >> bits != 0) bits++;
    }
    QN_TRY(qn_view_mirror_copy(exec, &keys, ids, QN_DEVICE));
    QN_TRY(qn_view_mirror_copy(exec, &values, order, QN_DEVICE));
    QN_TRY(qn_sort_by_key_u64(exec, keys, values, bits));
    QN_TRY(qn_view_copy(exec, order, values));
    qn_view_free(exec, &keys);
    qn_view_free(exec, &values);
    qn_view_free(exec, &ids);

    md_link *sorted;
    QN_TRY(qn_calloc("links", links->count, sizeof *sorted, &sorted));
    for (int64_t n = 0; n < links->count; n++) sorted[n] = link[order.data[n]];
    qn_view_free(exec, &order);
    free(links->items);
    links->items = sorted;
    return QN_OK;
}

qn_status md_gather_links(const md_system *sys, qn_parcels *links) {
    QN_TRY(qn_comm_scatter(sys->comm, links));
    QN_TRY(sort_by_id(sys->exec, links));
    md_link *link = links->items;
    for (int64_t begin = 0, end = 1; begin < links->count; begin = end++) {
        bool sorted = true;
        for (; end < links->count && link[end].id == link[begin].id; end++)
            sorted &= compare_links(&link[end - 1], &link[end]) <= 0;
        if (!sorted) qsort(link + begin, (size_t)(end - begin), sizeof *link, compare_links);
    }
    return QN_OK;
}

/* Where the links of an atom are among gathered ones. */
static qn_span links_of(const qn_parcels *links, int64_t id) {
    const md_link *link = links->items;
    int64_t begin = 0, end = links->count;
    while (begin < end) {
        const int64_t middle = begin + (end - begin) / 2;
        if (link[middle].id < id)
            begin = middle + 1;
        else
            end = middle;
    }
    while (end < links->count && link[end].id == id) end++;
    return (qn_span){begin, end};
}

/* This rank's atoms as whole records, which the caller frees even on failure. */
static qn_status copy_atoms(md_system *sys, qn_parcels *atoms) {
    qn_records own;
    QN_TRY(md_mirror_atoms(sys, &own));
    *atoms = (qn_parcels){.count = own.extent[0], .item_bytes = own.extent[1]};
    const qn_status status =
        qn_calloc("atoms in transit", atoms->count, (size_t)atoms->item_bytes, &atoms->items);
    if (status == QN_OK && atoms->count > 0)
        memcpy(atoms->items, own.data, (size_t)(atoms->count * atoms->item_bytes));
    qn_view_free(sys->exec, &own);
    return status;
}

qn_status md_deliver_links(md_system *sys, const qn_parcels *links, md_link_taker *take) {
    qn_parcels atoms = {0};
    qn_status status = copy_atoms(sys, &atoms);
    if (status == QN_OK) status = qn_comm_scatter(sys->comm, &atoms);
    for (int64_t n = 0; status == QN_OK && n < atoms.count; n++) {
        md_atom *atom = (md_atom *)((char *)atoms.items + n * atoms.item_bytes);
        const qn_span own = links_of(links, atom->id);
        if (own.end > own.begin)
            take(sys, atom, (const md_link *)links->items + own.begin, (int)(own.end - own.begin));
    }
    if (status == QN_OK) {
        md_clear_atoms(sys);
        status = md_add_atoms_to_owners(sys, atoms.items, atoms.count, atoms.item_bytes);
    }
    free(atoms.items);
    return status;
}

/* A link for each atom, whose value is the number of its bonds. */
static qn_status count_bonds(md_system *sys, qn_parcels *counts) {
    qn_records atoms;
    QN_TRY(md_mirror_atoms(sys, &atoms));
    for (int64_t n = 0; n < atoms.extent[0]; n++) {
        const md_atom *atom = md_atom_at(atoms, n);
        QN_TRY(md_push(counts, &(md_link){atom->id, 0, md_bonds_in(sys, atom).count}));
    }
    qn_view_free(sys->exec, &atoms);
    return md_gather_links(sys, counts);
}

static qn_status make_room(md_system *sys, const qn_parcels *counts, const qn_parcels *ends,
                           const char *source) {
    const md_link *atom = counts->items, *end = ends->items;
    const int64_t width = sys->bonds.arrays.partner.extent[1];
    int64_t most = width, faulty[2] = {INT64_MAX, INT64_MAX}; /* missing, and too crowded */
    for (int64_t n = 0, at = 0, count = 0; n < ends->count; n++) {
        while (at < counts->count && atom[at].id < end[n].id) at++;
        if (at == counts->count || atom[at].id != end[n].id) {
            faulty[0] = end[n].id;
            break;
        }
        count = 1 + (n > 0 && end[n - 1].id == end[n].id ? count : atom[at].value);
        most = QN_MAX(most, count);
        if (count > MD_BOND_LIMIT) faulty[1] = QN_MIN(faulty[1], end[n].id);
    }
    qn_comm_reduce(sys->comm, QN_OP_MIN, QN_I64, faulty, 2);
    if (faulty[0] != INT64_MAX)
        return qn_fail(QN_BAD_INPUT, "%s has a bond to atom %" PRId64 ", but there is no such atom",
                       source, faulty[0]);
    if (faulty[1] != INT64_MAX)
        return qn_fail(QN_BAD_INPUT, "%s gives atom %" PRId64 " more than the limit of %d bonds",
                       source, faulty[1], MD_BOND_LIMIT);
    most = qn_comm_reduce_i64(sys->comm, QN_OP_MAX, most);
    QN_TRY(md_require_partner_room(sys, most - width));
    return md_set_bond_width(sys, (int)most);
}

static void append_bonds(const md_system *sys, void *record, const md_link *links, int count) {
    const md_bond_row row = md_bonds_in(sys, record);
    for (int n = 0; n < count; n++) {
        row.partner[row.count + n] = links[n].partner;
        row.type[row.count + n] = (int32_t)links[n].value;
    }
}

qn_status md_make_bonds(md_system *sys, qn_parcels *ends, const char *source) {
    const int64_t added = qn_comm_reduce_i64(sys->comm, QN_OP_SUM, ends->count) / 2;
    if (added == 0) return QN_OK;
    QN_TRY(md_gather_links(sys, ends));
    qn_parcels counts = {.item_bytes = sizeof(md_link)};
    qn_status status = count_bonds(sys, &counts);
    if (status == QN_OK) status = make_room(sys, &counts, ends, source);
    free(counts.items);
    QN_TRY(status);
    sys->bonds.count += added;
    return md_deliver_links(sys, ends, append_bonds);
}
