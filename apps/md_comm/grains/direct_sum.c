/* What the checks need to know of grains: the force and the torque on one sphere, from all the
 * others and its stored history; and the energy that is in spins. */
#include "grains/step.h"

typedef struct {
    md_direct force, torque;
} md_direct_loads;

QN_INLINE void md_direct_loads_init(md_direct_loads *sum) {
    md_direct_init(&sum->force);
    md_direct_init(&sum->torque);
}

QN_INLINE void md_direct_loads_join(md_direct_loads *sum, const md_direct_loads *other) {
    md_direct_join(&sum->force, &other->force);
    md_direct_join(&sum->torque, &other->torque);
}

typedef struct {
    md_grain_arrays grains;
    md_box box;
    md_exclusions exclusions;
    double distance_error; /* by rounding */

    md_sphere sample;
    bool frozen;
    uint64_t exclusion_word;
    int contacts;
    const int64_t *partner;
    const double *shear;
} md_sum_contacts_args;
QN_DECLARE_REDUCE(md_sum_contacts, md_direct_loads);

#define ROUNDING (64 * DBL_EPSILON)

QN_KERNEL_INLINE md_vectors in_all_lanes(const double a[3]) {
    const md_vectors lanes = {qn_pack_of(a[0]), qn_pack_of(a[1]), qn_pack_of(a[2])};
    return lanes;
}

QN_KERNEL_INLINE double length_of(md_vectors a) {
    const qn_pack a2 = md_square(a);
    return sqrt(qn_pack_lane(a2, 0));
}

QN_KERNEL_INLINE void add_term(md_direct *sum, double factor, md_vectors a, double uncertainty) {
    const md_direct term = {{factor * qn_pack_lane(a.x, 0), factor * qn_pack_lane(a.y, 0),
                             factor * qn_pack_lane(a.z, 0)},
                            factor * uncertainty};
    md_direct_join(sum, &term);
}

/* Damping acts at once, so spheres that touch only to within rounding may feel all of it or none.
 */
QN_OUTLINED void add_contact(const md_sum_contacts_args *k, int64_t j, const double d[3],
                             double overlap, md_direct_loads *sum) {
    const md_grain_arrays *g = &k->grains;
    const md_contact_law *law = &g->law;
    const md_sphere *sample = &k->sample;
    const double radius = qn_at(g->spheres.radius, j);
    double u[3], spin[3], shear[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        u[axis] = sample->atom.v[axis] - qn_at(g->atoms.v, j, axis);
        spin[axis] =
            sample->radius * sample->omega[axis] + radius * qn_at(g->spheres.omega, j, axis);
    }
    for (int n = 0; n < k->contacts && k->partner[n] != 0; n++)
        if (md_key_has_tag(k->partner[n], qn_at(g->history.tag, j)) &&
            md_key_has_direction(k->partner[n], d))
            for (int axis = 0; axis < 3; axis++) shear[axis] = k->shear[3 * n + axis];
    const md_contacts c = {in_all_lanes(d),
                           in_all_lanes(u),
                           in_all_lanes(spin),
                           qn_pack_of(sample->radius + radius),
                           qn_pack_of(k->frozen ? -sample->mass : sample->mass),
                           qn_pack_of(qn_at(g->mass, j)),
                           in_all_lanes(shear)};
    const md_contact_forces found = md_hooke(law, &c);

    const double speed = length_of(c.u) + length_of(c.spin) +
                         sample->radius * length_of(in_all_lanes(sample->omega));
    const double size = law->kn * fabs(overlap) + law->kt * length_of(c.shear) +
                        2 * sample->mass * (law->gamma_n + law->gamma_t) * speed;
    const double share = ROUNDING + k->distance_error / length_of(c.d);
    const double uncertainty = (1 + law->friction) * (law->kn * k->distance_error + share * size) +
                               (overlap < k->distance_error ? length_of(found.force) : 0);
    add_term(&sum->force, 1, found.force, uncertainty);
    add_term(&sum->torque, sample->radius, found.twist, uncertainty);
}

/* With no use of cells, ghosts or lists. No sphere is wider than the box, so only the two nearest
 * images along each axis can touch. */
QN_REDUCE_KERNEL(md_sum_contacts, k, j, sum, md_direct_loads) {
    const md_grain_arrays *g = &k->grains;
    const double reach = k->sample.radius + qn_at(g->spheres.radius, j);
    double offset[3][2];
    for (int axis = 0; axis < 3; axis++) {
        const double d = k->sample.atom.x[axis] - qn_at(g->atoms.x, j, axis);
        const double length = k->box.length[axis];
        const bool periodic = k->box.periodic[axis];
        const double nearest = periodic ? d - length * rint(d / length) : d;
        if (fabs(nearest) > reach + k->distance_error) return;
        offset[axis][0] = nearest;
        offset[axis][1] = periodic ? nearest - copysign(length, nearest) : MD_FAR;
    }
    if (k->exclusions.word.data &&
        md_words_exclude(k->exclusion_word, (uint64_t)qn_at(k->exclusions.word, j)))
        return;
    for (int image = 0; image < 8; image++) {
        const double d[3] = {offset[0][image & 1], offset[1][image >> 1 & 1],
                             offset[2][image >> 2]};
        const double r = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
        if (r > 0 && r < reach + k->distance_error) add_contact(k, j, d, reach - r, sum);
    }
}

typedef struct {
    md_grain_arrays grains;
    qn_const_i32_1d mask;
    uint32_t discs;
    double mvv2e;
} md_sum_spin_energy_args;
QN_DECLARE_REDUCE(md_sum_spin_energy, qn_sum_f64);

QN_REDUCE_KERNEL(md_sum_spin_energy, k, i, energy, qn_sum_f64) {
    const md_grain_arrays *g = &k->grains;
    const double shape = md_in_groups(k->mask, k->discs, i) ? MD_DISC_INERTIA : MD_BALL_INERTIA;
    for (int axis = 0; axis < 3; axis++) {
        const double speed = qn_at(g->spheres.radius, i) * qn_at(g->spheres.omega, i, axis);
        *energy += shape / 2 * k->mvv2e * qn_at(g->atoms.mass, i) * speed * speed;
    }
}

#if QN_PASS_HOST
#include <string.h>

static qn_status sum_contacts(const md_pair *pair, const md_atom *sample, double distance_error,
                              md_direct_loads *sum) {
    const md_system *sys = pair->sys;
    const md_grains *grains = md_grains_of(pair);
    const uint32_t *groups = md_field_in(sys, sample, "mask");
    qn_u8_1d record;
    QN_TRY(qn_view_create(sys->exec, &record, "a sample", QN_PINNED, sys->set.record_bytes));
    memcpy(record.data, sample, (size_t)sys->set.record_bytes);
    QN_TRY(qn_reduce(
        sys->exec, md_sum_contacts, sys->set.count, sum, .grains = md_grain_arrays_of(grains),
        .box = sys->box, .exclusions = pair->lists->request.exclusions,
        .distance_error = distance_error, .sample = *(const md_sphere *)sample,
        .frozen = ((groups ? *groups : 0) | 1) & pair->step->spheres.frozen,
        .exclusion_word = md_record_exclusions(sys, &pair->lists->rules.exclude, sample),
        .contacts = (int)grains->history.partner.extent[1],
        .partner = md_field_in(sys, record.data, "contact_partner"),
        .shear = md_field_in(sys, record.data, "contact_shear")));
    qn_view_free(sys->exec, &record);
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, sum, sizeof *sum / sizeof(double));
    return QN_OK;
}

qn_status md_sum_contacts_directly(md_pair *pair, const md_atom *sample, md_direct *force) {
    const double distance_error = ROUNDING * (md_box_extent(&pair->sys->box) + pair->field.cutoff);
    md_direct_loads sum;
    QN_TRY(sum_contacts(pair, sample, distance_error, &sum));

    /* A sample stands for all spheres in the momentum's limit, though it may touch none. */
    const double least = md_grains_of(pair)->law.kn * distance_error;
    *force = sum.force;
    force->uncertainty += least;
    const double *torque = ((const md_sphere *)sample)->torque, *direct = sum.torque.value;
    qn_check(pair->sys->app, "torque_error",
             hypot(hypot(torque[0] - direct[0], torque[1] - direct[1]), torque[2] - direct[2]),
             sum.torque.uncertainty + least * pair->field.cutoff);
    return QN_OK;
}

/* A sphere whose position rounds the other way changes its overlaps by that much. */
double md_spring_energy_error(const md_grains *grains, double energy, int64_t spheres) {
    const double moved = ROUNDING * md_box_extent(&grains->pair->sys->box);
    const double stiffness = 12 * grains->law.kn * (double)spheres;
    return 1e-11 * energy + moved * (sqrt(stiffness * energy) + stiffness * moved);
}

qn_status md_hidden_grain_energy(md_pair *pair, double *energy) {
    const md_system *sys = pair->sys;
    const md_grains *grains = md_grains_of(pair);
    QN_TRY(qn_reduce(sys->exec, md_sum_spin_energy, sys->set.count, energy,
                     .grains = md_grain_arrays_of(grains), .mask = sys->script->groups.mask.ro,
                     .discs = pair->step->spheres.discs, .mvv2e = sys->units.mvv2e));
    double sums[] = {*energy, grains->spring_energy, grains->stepped_energy};
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, sums, QN_COUNT_OF(sums));
    *energy = sums[0] + sums[1];
    if (!isnan(sums[2]))
        qn_check(sys->app, "spring_error", sums[1] - sums[2],
                 md_spring_energy_error(grains, sums[2], sys->natoms));
    return QN_OK;
}
#endif
