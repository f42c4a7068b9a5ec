/* A brick's atoms in a team's scratch memory. */
#ifndef MD_NEIGHBOR_BRICK_STAGE_H
#define MD_NEIGHBOR_BRICK_STAGE_H

#include <quern/cache.h>

#include "neighbor/neighbor.h"
#include "system/atoms.h"

/* Arrays by place. Only the kernels that ask for values or types have them. Coordinates are `step`
 * apart: 1 suits runs of places, and 3 scattered ones. */
typedef struct {
    double *x, *y, *z, *value;
    uint16_t *type;
    int step;
} md_stage;

QN_INLINE int64_t md_stage_bytes(int places, bool values, bool types) {
    return (3 + values) * qn_scratch_bytes(double, places + MD_BANKS) +
           types * qn_scratch_bytes(uint16_t, places + MD_BANKS);
}

QN_KERNEL_INLINE md_stage md_take_stage(qn_team *team, int places, int step, bool values,
                                        bool types) {
    const int apart = step == 1 ? places + MD_BANKS : 1;
    md_stage stage;
    stage.step = step;
    stage.x = qn_team_scratch(team, double, 3 * (int64_t)(places + MD_BANKS));
    stage.y = stage.x + apart;
    stage.z = stage.y + apart;
    stage.value = qn_team_scratch(team, double, (int64_t)values *(places + MD_BANKS));
    stage.type = qn_team_scratch(team, uint16_t, (int64_t)types * (places + MD_BANKS));
    return stage;
}

/* Copies the atoms of `slots`, with their types and their `values` if those are not NULL. The whole
 * team calls it. */
QN_KERNEL_INLINE void md_fill_stage(const qn_team *team, const md_stage *stage,
                                    const md_atom_arrays *atoms, const int32_t *slots, int places,
                                    const qn_f64_1d *values, bool types) {
    enum { BATCH = 5 }; /* loads that are in flight together */
    for (int first = team->rank; first < places; first += BATCH * team->size) {
        int32_t slot[BATCH];
        QN_UNROLL(5)
        for (int n = 0; n < BATCH; n++) slot[n] = slots[QN_MIN(first + n * team->size, places - 1)];
        double x[BATCH][3];
        QN_UNROLL(15)
        for (int n = 0; n < 3 * BATCH; n++)
            x[n / 3][n % 3] = QN_LOAD_READ_ONLY(&MD_AT(atoms->x, slot[n / 3], n % 3));
        QN_UNROLL(5)
        for (int n = 0; n < BATCH; n++) {
            const int place = first + n * team->size;
            if (place >= places) continue;
            stage->x[(int64_t)stage->step * place] = x[n][0];
            stage->y[(int64_t)stage->step * place] = x[n][1];
            stage->z[(int64_t)stage->step * place] = x[n][2];
            if (values) stage->value[place] = qn_fetch(*values, slot[n]);
            if (types) stage->type[place] = (uint16_t)qn_fetch(atoms->type, slot[n]);
        }
    }
    for (int place = places + team->rank; place < places + MD_BANKS; place += team->size) {
        stage->x[(int64_t)stage->step * place] = stage->y[(int64_t)stage->step * place] =
            stage->z[(int64_t)stage->step * place] = MD_FAR;
        if (values) stage->value[place] = 0;
        if (types) stage->type[place] = 1;
    }
    qn_team_barrier(team);
}

QN_INLINE int64_t md_brick_row(const md_brick_list *list, int64_t brick, int resident) {
    return brick * list->room.residents + resident;
}

/* Starts to fetch the octets of a list's entries [begin, end). */
QN_KERNEL_INLINE void md_ask_for_list(const md_brick_list *list, int64_t row, int begin, int end) {
    QN_UNROLL(1)
    for (int n = begin / MD_OCTET; n * MD_OCTET < end; n++)
        qn_prefetch(&qn_at(list->neighbors, row, n));
}

QN_INLINE int64_t md_brick_count(const md_brick_list *list) {
    return (int64_t)list->count[0] * list->count[1] * list->count[2];
}

#if QN_PASS_HOST
/* All local. A team for each brick, with a thread for each resident where teams can be large. */
qn_shape md_brick_league(const qn_exec *exec, const md_brick_list *list, int64_t scratch_bytes);

/* brick_search.c. Lists what fits the list's room, and finds the most that any brick needs. It
 * takes this much scratch memory beside the stage. */
qn_status md_search_bricks(const md_neighbor *lists, md_brick_sizes *most);
int64_t md_brick_search_bytes(const md_grid *grid);
qn_status md_count_brick_pairs(qn_exec *exec, const md_brick_list *list, int64_t *halves);

/* brick_order.c. Reorders whole lists so that neighbouring threads read different banks. */
qn_status md_order_brick_lists(qn_exec *exec, const md_brick_list *list);
#endif

#endif
