#include "computes/moments.h"

/* The lists must be in order of id, which fixes the order of the additions. */
typedef struct {
    particle_arrays particles;
    gas_model gas;
    cell_lists lists;
    int32_t groups;
    int8_t group_of[SPECIES_LIMIT]; /* -1 outside the mixture */
    qn_f64_2d moments;
} sum_moments_args;
QN_DECLARE_KERNEL(sum_moments);

typedef struct {
    cell_grid grid;
    qn_const_f64_2d moments;
    int32_t group;
    cell_quantity quantity;
    double samples, fnum;
    qn_f64_1d values;
} form_quantity_args;
QN_DECLARE_KERNEL(form_quantity);

QN_KERNEL(sum_moments, k, cell) {
    const particle_arrays *p = &k->particles;
    const int32_t begin = qn_at(k->lists.offsets, cell * k->lists.groups);
    const int32_t end = qn_at(k->lists.offsets, (cell + 1) * k->lists.groups);
    for (int group = 0; group < k->groups; group++) {
        double sum[MOMENTS] = {0};
        for (int32_t place = begin; place < end; place++) {
            const int32_t i = qn_at(k->lists.order, place);
            const int index = species_of(p, &k->gas, i);
            const species_data *kind = &qn_at(k->gas.species, index);
            if (k->group_of[index] < 0) continue;
            sum[MOMENT_MIXTURE_COUNT] += 1;
            sum[MOMENT_MIXTURE_MASS] += kind->mass;
            if (k->group_of[index] != group) continue;
            sum[MOMENT_COUNT] += 1;
            sum[MOMENT_MASS] += kind->mass;
            QN_UNROLL(3)
            for (int axis = 0; axis < 3; axis++) {
                const double v = qn_at(p->v[axis], i);
                sum[MOMENT_MOMENTUM + axis] += kind->mass * v;
                sum[MOMENT_MOTION + axis] += kind->mass * v * v;
            }
            if (p->erot.data) sum[MOMENT_EROT] += qn_at(p->erot, i);
            if (p->evib.data) sum[MOMENT_EVIB] += qn_at(p->evib, i);
            sum[MOMENT_ROT_DOF] += kind->rot_dof;
            sum[MOMENT_VIB_DOF] += kind->vib_dof;
        }
        QN_UNROLL(16)
        for (int n = 0; n < MOMENTS; n++) qn_at(k->moments, cell, group * MOMENTS + n) = sum[n];
    }
}

QN_INLINE double ratio(double above, double below) {
    return below > 0 ? above / below : 0;
}

QN_INLINE double quantity_of(const form_quantity_args *k, moment_row row) {
    const double count = moment(row, MOMENT_COUNT), mass = moment(row, MOMENT_MASS);
    const double per_volume = k->fnum / grid_gas_volume(&k->grid, (int32_t)row.cell) / k->samples;
    const int which = (int)k->quantity;
    switch (k->quantity) {
    case QUANTITY_N: return count / k->samples;
    case QUANTITY_NRHO: return count * per_volume;
    case QUANTITY_NFRAC: return ratio(count, moment(row, MOMENT_MIXTURE_COUNT));
    case QUANTITY_MASS: return ratio(mass, count);
    case QUANTITY_MASSRHO: return mass * per_volume;
    case QUANTITY_MASSFRAC: return ratio(mass, moment(row, MOMENT_MIXTURE_MASS));
    case QUANTITY_U:
    case QUANTITY_V:
    case QUANTITY_W: return ratio(moment(row, MOMENT_MOMENTUM + which - QUANTITY_U), mass);
    case QUANTITY_USQ:
    case QUANTITY_VSQ:
    case QUANTITY_WSQ: return ratio(moment(row, MOMENT_MOTION + which - QUANTITY_USQ), mass);
    case QUANTITY_KE: return ratio(0.5 * motion(row), count);
    case QUANTITY_TEMP: return ratio(motion(row), 3 * BOLTZMANN * count);
    case QUANTITY_EROT: return ratio(moment(row, MOMENT_EROT), count);
    case QUANTITY_TROT:
        return ratio(2 * moment(row, MOMENT_EROT), BOLTZMANN * moment(row, MOMENT_ROT_DOF));
    case QUANTITY_EVIB: return ratio(moment(row, MOMENT_EVIB), count);
    case QUANTITY_TVIB:
        return ratio(2 * moment(row, MOMENT_EVIB), BOLTZMANN * moment(row, MOMENT_VIB_DOF));
    case QUANTITY_PXRHO:
    case QUANTITY_PYRHO:
    case QUANTITY_PZRHO: return moment(row, MOMENT_MOMENTUM + which - QUANTITY_PXRHO) * per_volume;
    case QUANTITY_KERHO: return 0.5 * motion(row) * per_volume;
    case QUANTITY_THERMAL_TEMP: return ratio(thermal_motion(row), 3 * BOLTZMANN * count);
    case QUANTITY_PRESS: return thermal_motion(row) * per_volume / 3;
    }
    return 0;
}

QN_KERNEL(form_quantity, k, cell) {
    const moment_row row = {&k->moments, cell, (int64_t)k->group * MOMENTS};
    qn_at(k->values, cell) = quantity_of(k, row);
}

#if QN_PASS_HOST
#include "computes/styles.h"

qn_status mixture_moments(qn_context *context, int mixture_index, cell_field *moments) {
    particle_store *p = context->particles;
    const mixture *mix = &p->gas->mixtures[mixture_index];
    cell_field *field = &context->moments[mixture_index].field;
    if (context->moments[mixture_index].version != p->clock->version) {
        const int groups = QN_MAX(mix->groups, 1);
        QN_TRY(lists_sort(p));
        p->lists.measured_age = p->clock->age;
        QN_TRY(field_fit(p->domain, field, "moments", (int64_t)groups * MOMENTS, 0));
        sum_moments_args args = {.particles = p->arrays,
                                 .gas = gas_of(p->gas),
                                 .lists = lists_sorted(p),
                                 .groups = groups,
                                 .moments = *field};
        mixture_groups(mix, args.group_of);
        QN_TRY(qn_launch_with(p->exec, sum_moments, p->domain->set.count, args));
        context->moments[mixture_index].version = p->clock->version;
    }
    *moments = *field;
    return QN_OK;
}

qn_status form_cell_quantity(const qn_context *context, cell_field moments, int group,
                             cell_quantity quantity, int64_t samples, qn_f64_1d values) {
    const particle_store *p = context->particles;
    return qn_launch(p->exec, form_quantity, p->domain->set.count, .grid = p->domain->grid,
                     .moments = moments.ro, .group = group, .quantity = quantity,
                     .samples = (double)samples, .fnum = p->gas->fnum, .values = values);
}
#endif
