/* The steps of the portable schedule. Few of a sphere's neighbours touch it, so its thread first
 * marks those that do, and only then reads their motion and their springs. */
#include <quern/bits.h>

#include "grains/spheres.h"

typedef struct {
    md_grain_arrays grains;
    md_sphere_lists lists;
    md_sphere_move move;
    bool keeps_shear;
    qn_f64_2d virial;
} md_sphere_forces_args, md_advance_spheres_args;
QN_DECLARE_REDUCE(md_sphere_forces, md_tally);
QN_DECLARE_REDUCE(md_advance_spheres, md_added);

enum { WORD = 32 };

/* A bit for each of the entries [first, end) of i's list that touches it. */
QN_KERNEL_INLINE uint32_t mark_contacts(const md_sphere_forces_args *k, int32_t i, int32_t first,
                                        int32_t end, bool alike) {
    const md_grain_arrays *g = &k->grains;
    const md_vectors x = {qn_pack_of(qn_fetch(g->atoms.x, i, 0)),
                          qn_pack_of(qn_fetch(g->atoms.x, i, 1)),
                          qn_pack_of(qn_fetch(g->atoms.x, i, 2))};
    uint32_t marks = 0;
#if QN_PASS_CUDA
    QN_UNROLL(4)
#endif
    for (int32_t n = first; n < end; n += QN_PACK) {
        uint32_t j[QN_PACK];
        QN_EACH_LANE(lane)
            j[lane] = qn_fetch(k->lists.neighbor, i, lane ? QN_MIN(n + lane, end - 1) : n);
        const qn_pack reach =
            alike ? qn_pack_of(g->diameter)
                  : qn_fetch(g->spheres.radius, i) + md_pick(g->spheres.radius.data, j);
        const qn_pack r2 = md_square(md_less(x, md_pick_vectors(&g->atoms.x, j)));
        marks |= qn_mask_bits(md_touch(r2, reach) & qn_pack_first(end - n)) << (n - first);
    }
    return marks;
}

/* Works on a pack of the marked entries, and takes their marks off. Spare lanes repeat the first.
 */
QN_KERNEL_INLINE void add_contacts(const md_sphere_forces_args *k, int32_t i, int32_t first,
                                   uint32_t *marks, bool keeps_shear, md_loads *sum,
                                   md_lane_tally *lanes) {
    const md_sphere_lists *lists = &k->lists;
    const qn_pack live =
        qn_pack_keep(qn_pack_first(QN_PACK == 1 ? 1 : qn_count_bits(*marks)), qn_pack_of(1));
    uint32_t own[QN_PACK], entry[QN_PACK], other[QN_PACK];
    double shear[3][QN_PACK];
    QN_EACH_LANE(lane) {
        own[lane] = i;
        entry[lane] =
            lane == 0 || *marks != 0 ? (uint32_t)(first + qn_lowest_bit(*marks)) : entry[0];
        other[lane] = qn_fetch(lists->neighbor, i, entry[lane]);
        *marks &= *marks - 1;
        const md_spring spring = qn_at(lists->springs, entry[lane], i);
        for (int axis = 0; axis < 3; axis++)
            shear[axis][lane] = spring.stamp == lists->stamp ? spring.shear[axis] : 0;
    }
    const md_vectors old = {qn_pack_load(shear[0]), qn_pack_load(shear[1]), qn_pack_load(shear[2])};
    const md_contacts contacts = md_pick_contacts(&k->grains, own, &k->grains, other, old);
    const md_contact_forces found = md_hooke(&k->grains.law, &contacts);
    sum->force = md_add_scaled(sum->force, live, found.force);
    sum->twist = md_add_scaled(sum->twist, live, found.twist);
    if (lanes) md_tally_contacts(lanes, 0.5 * live, contacts.d, &found);
    if (!keeps_shear) return;
    QN_EACH_LANE(lane) {
        const md_spring spring = {{qn_pack_lane(found.shear.x, lane),
                                   qn_pack_lane(found.shear.y, lane),
                                   qn_pack_lane(found.shear.z, lane)},
                                  lists->stamp + 1};
        qn_at(lists->springs, entry[lane], i) = spring;
    }
}

/* In the first lane. */
QN_KERNEL_INLINE md_loads sum_contacts(const md_sphere_forces_args *k, int32_t i, bool keeps_shear,
                                       md_lane_tally *lanes) {
    const int32_t count = qn_fetch(k->lists.count, i);
    md_loads sum = {0};
    for (int32_t first = 0; first < count; first += WORD) {
        const int32_t end = QN_MIN(first + WORD, count);
        uint32_t marks = k->grains.diameter > 0 ? mark_contacts(k, i, first, end, true)
                                                : mark_contacts(k, i, first, end, false);
        while (marks != 0) add_contacts(k, i, first, &marks, keeps_shear, &sum, lanes);
    }
#define SUM(lanes) qn_pack_keep(qn_pack_first(1), qn_pack_of(qn_pack_sum(sum.lanes)))
    const md_loads loads = {{SUM(force.x), SUM(force.y), SUM(force.z)},
                            {SUM(twist.x), SUM(twist.y), SUM(twist.z)}};
    return loads;
}

QN_REDUCE_KERNEL(md_sphere_forces, k, i, tally, md_tally) {
    md_lane_tally lanes = {0};
    const md_loads loads = sum_contacts(k, (int32_t)i, k->keeps_shear, &lanes);
    md_store_loads(&k->grains, md_one_slot(i), loads);
    md_tally_lanes(tally, &lanes, 1, 1);
    for (int n = 0; k->virial.data && n < 6; n++)
        qn_at(k->virial, i, n) = qn_pack_sum(lanes.virial[n]);
}

/* The sum goes on from that of the step before, so that the host need not wait for it. */
QN_REDUCE_KERNEL(md_advance_spheres, k, i, added, md_added) {
    if (i == 0) {
        md_fused_gains *before = k->move.verlet.spheres.gains;
        md_added_join(added, &before->added);
        before->peak_power = fmax(before->peak_power, before->added.power);
    }
    const md_loads loads = sum_contacts(k, (int32_t)i, true, NULL);
    md_lane_added lanes = {0};
    md_move_spheres(&k->grains, &k->move, md_one_slot(i), loads, &lanes);
    md_add_lanes(added, &lanes);
}

#if QN_PASS_HOST
qn_status md_find_sphere_forces(md_grains *grains, bool keeps_shear, md_tally *tally) {
    const md_pair *pair = grains->pair;
    md_sphere_lists *lists = grains->lists;
    const md_sphere_forces_args args = {.grains = md_grain_arrays_of(grains),
                                        .lists = *lists,
                                        .keeps_shear = keeps_shear,
                                        .virial = grains->virial};
    lists->stamp += keeps_shear;
    /* A tally that nobody wants stays in pinned memory, so that the host need not wait. */
    return qn_reduce_with(pair->sys->exec, md_sphere_forces, pair->sys->set.count,
                          tally ? tally : pair->tallies.data, tally ? QN_HOST : QN_DEVICE, args);
}

qn_status md_advance_each_sphere(md_grains *grains, const md_sphere_move *move) {
    const md_system *sys = grains->pair->sys;
    md_sphere_lists *lists = grains->lists;
    const md_advance_spheres_args args = {
        .grains = md_grain_arrays_of(grains), .lists = *lists, .move = *move};
    lists->stamp++;
    if (sys->set.count == 0) return QN_OK;
    return qn_reduce_with(sys->exec, md_advance_spheres, sys->set.count,
                          &move->verlet.spheres.gains->added, QN_DEVICE, args);
}
#endif
