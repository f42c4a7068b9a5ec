/* The atoms that are two or three bonds from each atom, by a breadth-first search from all at once:
 * in each round an atom tells its partners of those that it found in the last. */
#include <stdlib.h>

#include "system/topology.h"

static qn_status list_bonds(md_system *sys, qn_parcels *links) {
    qn_records atoms;
    QN_TRY(md_mirror_atoms(sys, &atoms));
    for (int64_t n = 0; n < atoms.extent[0]; n++) {
        const md_atom *atom = md_atom_at(atoms, n);
        const md_bond_row row = md_bonds_in(sys, atom);
        for (int k = 0; k < row.count; k++)
            QN_TRY(md_push(links, &(md_link){atom->id, row.partner[k], 1}));
    }
    qn_view_free(sys->exec, &atoms);
    return md_gather_links(sys, links);
}

/* Counts what the atoms have to tell in a round, and stores it unless `news` is NULL. */
static int64_t tell(const qn_parcels *known, int distance, md_link *news) {
    const md_link *link = known->items;
    int64_t count = 0;
    for (int64_t begin = 0, end = 0; begin < known->count; begin = end) {
        while (end < known->count && link[end].id == link[begin].id) end++;
        for (int64_t near = begin; near < end; near++) {
            for (int64_t far = begin; link[near].value == 1 && far < end; far++) {
                if (link[far].value != distance - 1 || link[far].partner == link[near].partner)
                    continue;
                if (news) news[count] = (md_link){link[near].partner, link[far].partner, distance};
                count++;
            }
        }
    }
    return count;
}

/* Of the links between two atoms only the shortest stays. */
static qn_status merge(qn_parcels *known, const qn_parcels *news) {
    md_link *all;
    QN_TRY(qn_calloc("far partners", known->count + news->count, sizeof *all, &all));
    const md_link *old = known->items, *told = news->items;
    int64_t count = 0;
    for (int64_t i = 0, j = 0; i < known->count || j < news->count;) {
        const bool old_first =
            j == news->count ||
            (i < known->count && (old[i].id != told[j].id ? old[i].id < told[j].id
                                                          : old[i].partner <= told[j].partner));
        const md_link next = old_first ? old[i++] : told[j++];
        if (count == 0 || next.id != all[count - 1].id || next.partner != all[count - 1].partner)
            all[count++] = next;
    }
    free(known->items);
    known->items = all;
    known->count = count;
    return QN_OK;
}

static qn_status take_round(md_system *sys, qn_parcels *known, int distance) {
    qn_parcels news = {.count = tell(known, distance, NULL), .item_bytes = sizeof(md_link)};
    QN_TRY(qn_require_memory(sys->app, "finding the 1-3 and 1-4 neighbours", 0,
                             3.0 * sizeof(md_link) * (double)news.count));
    QN_TRY(qn_calloc("far partners", news.count, sizeof(md_link), &news.items));
    tell(known, distance, news.items);
    qn_status status = md_gather_links(sys, &news);
    if (status == QN_OK) status = merge(known, &news);
    free(news.items);
    return status;
}

/* Gives the most links that an atom of this rank has left. */
static int64_t drop_bonds(qn_parcels *known) {
    md_link *link = known->items;
    int64_t count = 0, own = 0, most = 0;
    for (int64_t n = 0; n < known->count; n++) {
        if (link[n].value == 1) continue;
        own = count > 0 && link[count - 1].id == link[n].id ? own + 1 : 1;
        most = QN_MAX(most, own);
        link[count++] = link[n];
    }
    known->count = count;
    return most;
}

static void take_far_partners(const md_system *sys, void *record, const md_link *links, int count) {
    int64_t *partner = md_field_in(sys, record, "far_partner");
    int32_t *distance = md_field_in(sys, record, "far_distance");
    for (int n = 0; n < count; n++) {
        partner[n] = links[n].partner;
        distance[n] = (int32_t)links[n].value;
    }
}

static qn_status search(md_system *sys, int reach, qn_parcels *known) {
    QN_TRY(list_bonds(sys, known));
    for (int distance = 2; distance <= reach; distance++) QN_TRY(take_round(sys, known, distance));
    const int width = (int)qn_comm_reduce_i64(sys->comm, QN_OP_MAX, drop_bonds(known));
    if (width == 0) return QN_OK;
    md_bond_arrays *bonds = &sys->bonds.arrays;
    const int flags = QN_MIGRATES | QN_GHOST_ROOM;
    QN_TRY(md_require_partner_room(sys, width));
    QN_TRY(qn_columns_add(&sys->set, QN_FIELD(&bonds->far_partner), "far_partner", width, flags));
    QN_TRY(qn_columns_add(&sys->set, QN_FIELD(&bonds->far_distance), "far_distance", width, flags));
    return md_deliver_links(sys, known, take_far_partners);
}

qn_status md_find_far_partners(md_system *sys, int distance) {
    const int reach = distance >= 2 && sys->bonds.count > 0 ? distance : 0;
    if (reach == sys->bonds.far_reach) return QN_OK;
    md_forget_far_partners(sys);
    if (reach == 0) return QN_OK;
    qn_parcels known = {.item_bytes = sizeof(md_link)};
    const qn_status status = search(sys, reach, &known);
    free(known.items);
    if (status == QN_OK) sys->bonds.far_reach = reach;
    return status;
}

void md_forget_far_partners(md_system *sys) {
    qn_columns_remove(&sys->set, &sys->bonds.arrays.far_partner);
    qn_columns_remove(&sys->set, &sys->bonds.arrays.far_distance);
    sys->bonds.far_reach = 0;
}
