/* The engine of grains, and its portable kernels. A thread takes one sphere. Few of its neighbours
 * touch it, so it first marks those that do, and only then reads their motion and their springs. */
#include <quern/bits.h>

#include "grains/step.h"

typedef struct {
    md_grain_arrays grains;
    md_sphere_move move;
    bool keeps_shear;
    qn_f64_2d virial;
} md_sphere_forces_args, md_advance_spheres_args;
QN_DECLARE_REDUCE(md_sphere_forces, md_tally);
QN_DECLARE_REDUCE(md_advance_spheres, md_added);

enum { WORD = 32 };

/* A bit for each of the entries [first, end) of i's list that touches it. */
QN_KERNEL_INLINE uint32_t mark_contacts(const md_grain_arrays *g, int32_t i, int32_t first,
                                        int32_t end, bool alike) {
    const md_vectors x = {qn_pack_of(qn_fetch(g->atoms.x, i, 0)),
                          qn_pack_of(qn_fetch(g->atoms.x, i, 1)),
                          qn_pack_of(qn_fetch(g->atoms.x, i, 2))};
    uint32_t marks = 0;
#if QN_PASS_CUDA
    QN_UNROLL(4)
#endif
    for (int32_t n = first; n < end; n += QN_PACK) {
        int32_t j[QN_PACK];
        QN_EACH_LANE(lane)
            j[lane] = qn_fetch(g->list.neighbor, i, lane ? QN_MIN(n + lane, end - 1) : n);
        const qn_pack reach =
            alike ? qn_pack_of(g->diameter)
                  : qn_fetch(g->spheres.radius, i) + md_pick(g->spheres.radius.data, j);
        const qn_pack r2 = md_square(md_less(x, md_pick_vectors(&g->atoms.x, j)));
        marks |= qn_mask_bits(md_touch(r2, reach) & qn_pack_first(end - n)) << (n - first);
    }
    return marks;
}

/* In the first lane. */
QN_KERNEL_INLINE md_loads sum_contacts(const md_grain_arrays *g, int32_t i, bool keeps_shear,
                                       md_lane_tally *lanes) {
    const int32_t count = qn_fetch(g->list.count, i);
    md_vectors force = {0}, twist = {0};
    for (int32_t first = 0; first < count; first += WORD) {
        const int32_t end = QN_MIN(first + WORD, count);
        uint32_t marks = g->diameter > 0 ? mark_contacts(g, i, first, end, true)
                                         : mark_contacts(g, i, first, end, false);
        while (marks != 0) {
            const qn_pack live = qn_pack_keep(qn_pack_first(qn_count_bits(marks)), qn_pack_of(1));
            md_pairs pairs;
            QN_EACH_LANE(lane) {
                pairs.i[lane] = i;
                pairs.entry[lane] = marks != 0 ? first + qn_lowest_bit(marks) : pairs.entry[0];
                pairs.j[lane] = qn_fetch(g->list.neighbor, i, pairs.entry[lane]);
                marks &= marks - 1;
            }
            md_vectors d;
            const md_contact_forces found = md_work_on_contacts(g, &pairs, keeps_shear, &d);
            force = md_add_scaled(force, live, found.force);
            twist = md_add_scaled(twist, live, found.twist);
            if (lanes) md_tally_contacts(lanes, md_scaled(live, d), found.force);
        }
    }
#define SUM(lanes) qn_pack_keep(qn_pack_first(1), qn_pack_of(qn_pack_sum(lanes)))
    const md_loads loads = {{SUM(force.x), SUM(force.y), SUM(force.z)},
                            {SUM(twist.x), SUM(twist.y), SUM(twist.z)}};
    return loads;
}

QN_REDUCE_KERNEL(md_sphere_forces, k, i, tally, md_tally) {
    md_lane_tally lanes = {0};
    const md_loads loads = sum_contacts(&k->grains, (int32_t)i, k->keeps_shear, &lanes);
    md_store_loads(&k->grains, md_one_slot(i), loads);
    md_tally_lanes(tally, &lanes, 0.5, 1);
    for (int n = 0; k->virial.data && n < 6; n++)
        qn_at(k->virial, i, n) = 0.5 * qn_pack_sum(lanes.virial[n]);
}

/* The sum goes on from that of the step before, so that the host need not wait for it. */
QN_REDUCE_KERNEL(md_advance_spheres, k, i, added, md_added) {
    if (i == 0) {
        md_fused_gains *before = k->move.verlet.spheres.gains;
        md_added_join(added, &before->added);
        before->peak_power = fmax(before->peak_power, before->added.power);
    }
    const md_loads loads = sum_contacts(&k->grains, (int32_t)i, true, NULL);
    md_lane_added lanes = {0};
    md_move_spheres(&k->grains, &k->move, md_one_slot(i), loads, &lanes);
    md_add_lanes(added, &lanes);
}

#if QN_PASS_HOST
static qn_status renew_ghosts(md_pair *pair) {
    QN_TRY(md_forward_motion(pair->lists->ghosts));
    md_lap(pair->sys, MD_COMM);
    return QN_OK;
}

static void note_new_springs(md_grains *grains) {
    grains->stamp++;
    grains->unsaved = true;
}

/* As in LAMMPS, a run's first forces already end contacts and let springs give way, though nothing
 * slips. Checks change nothing. */
static qn_status forces(md_pair *pair, md_tally *tally) {
    const md_system *sys = pair->sys;
    md_grains *grains = md_grains_of(pair);
    const bool keeps_shear = pair->stepping || grains->setting_up;
    QN_TRY(renew_ghosts(pair));
    if (pair->stepping && grains->in_blocks) {
        if (tally) md_tally_init(tally);
        QN_TRY(md_work_on_blocks(grains, tally, NULL));
    } else {
        QN_TRY(md_share_springs(grains));
        const md_sphere_forces_args args = {.grains = md_grain_arrays_of(grains),
                                            .keeps_shear = keeps_shear,
                                            .virial = grains->virial};
        QN_TRY(qn_reduce_with(sys->exec, md_sphere_forces, sys->set.count,
                              tally ? tally : pair->tallies.data, tally ? QN_HOST : QN_DEVICE,
                              args));
    }
    if (keeps_shear) note_new_springs(grains);
    if (grains->setting_up) QN_TRY(md_save_history(grains));
    grains->setting_up = false;
    md_lap(sys, MD_PAIR);
    return QN_OK;
}

static qn_status advance(md_pair *pair, const md_verlet *verlet) {
    md_system *sys = pair->sys;
    md_grains *grains = md_grains_of(pair);
    qn_f64_2d *next = grains->next, *now[] = {&sys->atoms.x, &sys->atoms.v, &sys->spheres.omega};
    QN_TRY(renew_ghosts(pair));
    for (int n = 0; n < 3; n++)
        QN_TRY(qn_columns_borrow(&sys->set, QN_FIELD(&next[n]), "next motion", 3, QN_GHOST_ROOM));
    if (grains->in_blocks)
        QN_TRY(md_work_on_blocks(grains, NULL, verlet));
    else if (sys->set.count > 0)
        QN_TRY(qn_reduce_device(sys->exec, md_advance_spheres, sys->set.count,
                                &verlet->spheres.gains->added, .grains = md_grain_arrays_of(grains),
                                .move = {*verlet, next[0], next[1], next[2]}));
    note_new_springs(grains);
    for (int n = 0; n < 3; n++) {
        qn_columns_swap(&sys->set, now[n], &next[n]);
        qn_columns_return(&sys->set, &next[n]);
    }
    md_lap(sys, MD_PAIR);
    return QN_OK;
}

const md_engine md_sphere_engine = {
    .form = &md_sphere_form, .forces = forces, .advance = advance, .mover = MD_MOVES_SPHERES};
#endif
