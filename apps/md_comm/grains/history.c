/* The history of contacts, as fields of the atoms, which migrate and are stored with them. Partners
 * are known by tags and not by IDs, which a deck may change between runs. */
#include "grains/grains.h"

typedef struct {
    md_grain_arrays grains;
    md_history history;
    qn_const_i64_1d tag; /* of the neighbours */
} md_save_springs_args, md_restore_sphere_args;
QN_DECLARE_REDUCE(md_save_springs, qn_max_i32);
QN_DECLARE_KERNEL(md_restore_sphere);

/* It stores the contacts that fit, and counts all. */
QN_REDUCE_KERNEL(md_save_springs, k, i, most, qn_max_i32) {
    const md_grain_arrays *g = &k->grains;
    const md_history *history = &k->history;
    const int32_t count = qn_fetch(g->list.count, i), width = (int32_t)history->partner.extent[1];
    for (int32_t n = 0; n < width; n++) {
        qn_at(history->partner, i, n) = 0;
        for (int axis = 0; axis < 3; axis++) qn_at(history->shear, i, 3 * n + axis) = 0;
    }
    int32_t saved = 0;
    for (int32_t entry = 0; entry < count; entry++) {
        const md_spring spring = qn_at(g->springs, entry, i);
        if (spring.stamp != g->stamp) continue;
        const int32_t n = saved++, j = qn_fetch(g->list.neighbor, i, entry);
        if (n >= width) continue;
        double d[3];
        md_find_offset(g, i, j, d);
        qn_at(history->partner, i, n) = md_partner_key(qn_fetch(k->tag, j), d);
        for (int axis = 0; axis < 3; axis++)
            qn_at(history->shear, i, 3 * n + axis) = spring.shear[axis];
    }
    qn_at(history->tag, i) = qn_fetch(k->tag, i);
    qn_max_i32_add(most, saved);
}

QN_KERNEL(md_restore_sphere, k, i) {
    const md_grain_arrays *g = &k->grains;
    const md_history *history = &k->history;
    const int32_t count = qn_fetch(g->list.count, i);
    for (int32_t n = 0; n < history->partner.extent[1]; n++) {
        const int64_t key = qn_fetch(history->partner, i, n);
        if (key == 0) return;
        for (int32_t entry = 0; entry < count; entry++) {
            const int32_t j = qn_fetch(g->list.neighbor, i, entry);
            if (!md_key_has_tag(key, qn_fetch(k->tag, j))) continue;
            double d[3];
            md_find_offset(g, i, j, d);
            const md_spring spring = {{qn_fetch(history->shear, i, 3 * n),
                                       qn_fetch(history->shear, i, 3 * n + 1),
                                       qn_fetch(history->shear, i, 3 * n + 2)},
                                      g->stamp};
            if (md_key_has_direction(key, d)) qn_at(g->springs, entry, i) = spring;
        }
    }
}

#if QN_PASS_HOST
enum { KEPT = QN_MIGRATES | QN_STORED | QN_OPTIONAL };

static qn_status add_rows(qn_columns *set, md_history *history, int width) {
    QN_TRY(qn_columns_add(set, QN_FIELD(&history->partner), "contact_partner", width, KEPT));
    return qn_columns_add(set, QN_FIELD(&history->shear), "contact_shear", 3 * width, KEPT);
}

void md_release_history(md_grains *grains) {
    qn_columns *set = &grains->pair->sys->set;
    qn_columns_release(set, &grains->history.tag);
    qn_columns_release(set, &grains->history.partner);
    qn_columns_release(set, &grains->history.shear);
}

qn_status md_claim_history(md_grains *grains) {
    qn_columns *set = &grains->pair->sys->set;
    md_history *history = &grains->history;
    const qn_field *earlier = qn_columns_find(set, "contact_partner");
    const int width = earlier ? earlier->width : 1;
    QN_TRY(qn_columns_add(set, QN_FIELD(&history->tag), "contact_tag", 1, KEPT));
    return add_rows(set, history, width);
}

qn_status md_save_history(md_grains *grains) {
    md_system *sys = grains->pair->sys;
    md_history *history = &grains->history;
    if (!grains->unsaved) return QN_OK;
    grains->unsaved = false;
    QN_TRY(md_share_springs(grains));
    QN_TRY(md_forward_positions(grains->pair->lists->ghosts));
    while (true) {
        qn_max_i32 most;
        QN_TRY(qn_reduce(sys->exec, md_save_springs, sys->set.count, &most,
                         .grains = md_grain_arrays_of(grains), .history = *history,
                         .tag = sys->atoms.id.ro));
        most = (int32_t)qn_comm_reduce_i64(sys->comm, QN_OP_MAX, most);
        if (most <= history->partner.extent[1]) break;
        qn_columns_remove(&sys->set, &history->partner);
        qn_columns_remove(&sys->set, &history->shear);
        QN_TRY(add_rows(&sys->set, history, most + 1 + most / 8));
    }
    md_lap(sys, MD_NEIGH);
    return QN_OK;
}

qn_status md_restore_springs(md_grains *grains) {
    const md_system *sys = grains->pair->sys;
    grains->stamp++;
    grains->unsaved = grains->one_sided = false;
    return qn_launch(sys->exec, md_restore_sphere, sys->set.count,
                     .grains = md_grain_arrays_of(grains), .history = grains->history,
                     .tag = grains->tag.ro);
}
#endif
