#include "computes/moments.h"

/* The lists must be in order of id, which fixes the order of the additions. */
typedef struct {
    sp_particle_arrays particles;
    sp_gas_model gas;
    sp_cell_lists lists;
    int32_t groups;
    bool of_fluxes;
    int8_t group_of[SP_SPECIES_LIMIT]; /* -1 outside the mixture */
    qn_f64_2d moments;
} sum_moments_args;
QN_DECLARE_KERNEL(sum_moments);

typedef struct {
    sp_cell_grid grid;
    qn_const_f64_2d moments;
    int32_t group;
    sp_cell_quantity quantity;
    double samples, fnum;
    qn_f64_1d values;
} form_quantity_args;
QN_DECLARE_KERNEL(form_quantity);

QN_KERNEL(sum_moments, k, cell) {
    const sp_particle_arrays *p = &k->particles;
    const int32_t begin = qn_at(k->lists.offsets, cell * k->lists.groups);
    const int32_t end = qn_at(k->lists.offsets, (cell + 1) * k->lists.groups);
    for (int group = 0; group < k->groups; group++) {
        double sum[SP_MOMENTS] = {0};
        for (int32_t place = begin; place < end; place++) {
            const int32_t i = qn_at(k->lists.order, place);
            const int index = sp_species_of(p, &k->gas, i);
            const sp_species_data *kind = &qn_at(k->gas.species, index);
            if (k->group_of[index] < 0) continue;
            if (!k->of_fluxes) {
                sum[SP_MOMENT_MIXTURE_COUNT] += 1;
                sum[SP_MOMENT_MIXTURE_MASS] += kind->mass;
            }
            if (k->group_of[index] != group) continue;
            sum[SP_MOMENT_COUNT] += 1;
            sum[SP_MOMENT_MASS] += kind->mass;
            QN_UNROLL(3)
            for (int axis = 0; axis < 3; axis++) {
                const double v = qn_at(p->v[axis], i);
                sum[SP_MOMENT_MOMENTUM + axis] += kind->mass * v;
                sum[SP_MOMENT_MOTION + axis] += kind->mass * v * v;
                if (!k->of_fluxes) continue;
                sum[SP_MOMENT_CROSS + axis] += kind->mass * v * qn_at(p->v[(axis + 1) % 3], i);
                sum[SP_MOMENT_TRANSPORT + axis] += kind->mass * v * sp_speed_squared_of(p, i);
            }
            if (k->of_fluxes) continue;
            if (p->erot.data) sum[SP_MOMENT_EROT] += qn_at(p->erot, i);
            if (p->evib.data) sum[SP_MOMENT_EVIB] += qn_at(p->evib, i);
            sum[SP_MOMENT_ROT_DOF] += kind->rot_dof;
            sum[SP_MOMENT_VIB_DOF] += kind->vib_dof;
        }
        QN_UNROLL(16)
        for (int n = 0; n < SP_MOMENTS; n++)
            qn_at(k->moments, cell, group * SP_MOMENTS + n) = sum[n];
    }
}

QN_INLINE double ratio(double above, double below) {
    return below > 0 ? above / below : 0;
}

/* The sum of m v_a v_b, and the same about the mean velocity. */
QN_INLINE double second_moment(sp_moment_row row, int a, int b) {
    return sp_moment(row,
                     a == b ? SP_MOMENT_MOTION + a : SP_MOMENT_CROSS + (b == (a + 1) % 3 ? a : b));
}

QN_INLINE double stress(sp_moment_row row, int a, int b) {
    return second_moment(row, a, b) -
           ratio(sp_moment(row, SP_MOMENT_MOMENTUM + a) * sp_moment(row, SP_MOMENT_MOMENTUM + b),
                 sp_moment(row, SP_MOMENT_MASS));
}

/* The sum of m c_a |c|^2 / 2, where c is the velocity about the mean. */
QN_INLINE double heat_flux(sp_moment_row row, int a) {
    const double mass = sp_moment(row, SP_MOMENT_MASS);
    double sum = sp_moment(row, SP_MOMENT_TRANSPORT + a) -
                 ratio(sp_moment(row, SP_MOMENT_MOMENTUM + a), mass) * sp_motion(row);
    for (int b = 0; b < 3; b++)
        sum -= 2 * ratio(sp_moment(row, SP_MOMENT_MOMENTUM + b), mass) * stress(row, a, b);
    return 0.5 * sum;
}

QN_INLINE double quantity_of(const form_quantity_args *k, sp_moment_row row) {
    const double count = sp_moment(row, SP_MOMENT_COUNT), mass = sp_moment(row, SP_MOMENT_MASS);
    const double per_volume =
        sp_per_volume(k->fnum, sp_grid_gas_volume(&k->grid, (int32_t)row.cell)) / k->samples;
    const int which = (int)k->quantity;
    switch (k->quantity) {
    case SP_QUANTITY_N: return count / k->samples;
    case SP_QUANTITY_NRHO: return count * per_volume;
    case SP_QUANTITY_NFRAC: return ratio(count, sp_moment(row, SP_MOMENT_MIXTURE_COUNT));
    case SP_QUANTITY_MASS: return ratio(mass, count);
    case SP_QUANTITY_MASSRHO: return mass * per_volume;
    case SP_QUANTITY_MASSFRAC: return ratio(mass, sp_moment(row, SP_MOMENT_MIXTURE_MASS));
    case SP_QUANTITY_U:
    case SP_QUANTITY_V:
    case SP_QUANTITY_W:
        return ratio(sp_moment(row, SP_MOMENT_MOMENTUM + which - SP_QUANTITY_U), mass);
    case SP_QUANTITY_USQ:
    case SP_QUANTITY_VSQ:
    case SP_QUANTITY_WSQ:
        return ratio(sp_moment(row, SP_MOMENT_MOTION + which - SP_QUANTITY_USQ), mass);
    case SP_QUANTITY_KE: return ratio(0.5 * sp_motion(row), count);
    case SP_QUANTITY_TEMP: return ratio(sp_motion(row), 3 * SP_BOLTZMANN * count);
    case SP_QUANTITY_EROT: return ratio(sp_moment(row, SP_MOMENT_EROT), count);
    case SP_QUANTITY_TROT:
        return ratio(2 * sp_moment(row, SP_MOMENT_EROT),
                     SP_BOLTZMANN * sp_moment(row, SP_MOMENT_ROT_DOF));
    case SP_QUANTITY_EVIB: return ratio(sp_moment(row, SP_MOMENT_EVIB), count);
    case SP_QUANTITY_TVIB:
        return ratio(2 * sp_moment(row, SP_MOMENT_EVIB),
                     SP_BOLTZMANN * sp_moment(row, SP_MOMENT_VIB_DOF));
    case SP_QUANTITY_PXRHO:
    case SP_QUANTITY_PYRHO:
    case SP_QUANTITY_PZRHO:
        return sp_moment(row, SP_MOMENT_MOMENTUM + which - SP_QUANTITY_PXRHO) * per_volume;
    case SP_QUANTITY_KERHO: return 0.5 * sp_motion(row) * per_volume;
    case SP_QUANTITY_THERMAL_TEMP: return ratio(sp_thermal_motion(row), 3 * SP_BOLTZMANN * count);
    case SP_QUANTITY_PRESS: return sp_thermal_motion(row) * per_volume / 3;
    default: break;
    }
    const int pair = which - SP_QUANTITY_STRESS;
    if (count <= 1) return 0;
    return per_volume * (which >= SP_QUANTITY_HEAT_FLUX
                             ? heat_flux(row, which - SP_QUANTITY_HEAT_FLUX)
                             : stress(row, pair % 3, (pair + pair / 3) % 3));
}

QN_KERNEL(form_quantity, k, cell) {
    const sp_moment_row row = {&k->moments, cell, (int64_t)k->group * SP_MOMENTS};
    qn_at(k->values, cell) = quantity_of(k, row);
}

#if QN_PASS_HOST
#include "computes/styles.h"

qn_status sp_mixture_moments(qn_context *context, int set, sp_cell_field *moments) {
    sp_particle_store *p = context->particles;
    const sp_mixture *mix = &p->gas->mixtures[set % SP_MIXTURE_LIMIT];
    sp_cell_field *field = &context->moments[set].field;
    if (context->moments[set].version != p->clock->version) {
        const int groups = QN_MAX(mix->groups, 1);
        QN_TRY(sp_lists_sort_to_measure(p));
        QN_TRY(sp_field_fit(p->domain, field, "moments", (int64_t)groups * SP_MOMENTS, 0));
        sum_moments_args args = {.particles = p->arrays,
                                 .gas = sp_gas_of(p->gas),
                                 .lists = sp_lists_sorted(p),
                                 .groups = groups,
                                 .of_fluxes = set >= SP_MIXTURE_LIMIT,
                                 .moments = *field};
        sp_mixture_groups(mix, args.group_of);
        QN_TRY(qn_launch_with(p->exec, sum_moments, p->domain->set.count, args));
        context->moments[set].version = p->clock->version;
    }
    *moments = *field;
    return QN_OK;
}

qn_status sp_form_cell_quantity(const qn_context *context, sp_cell_field moments, int group,
                                sp_cell_quantity quantity, int64_t samples, qn_f64_1d values) {
    const sp_particle_store *p = context->particles;
    return qn_launch(p->exec, form_quantity, p->domain->set.count, .grid = p->domain->grid,
                     .moments = moments.ro, .group = group, .quantity = quantity,
                     .samples = (double)samples, .fnum = p->gas->fnum, .values = values);
}
#endif
