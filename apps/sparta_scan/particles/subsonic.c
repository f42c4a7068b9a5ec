/* Subsonic inlets hold a pressure. Their stream, and if need be their temperature, follow the gas
 * in the cell behind them, by the relations along a characteristic (Wang and Li, 2004). */
#include "particles/inflow.h"

/* Sums over a cell's particles, and at the end that of their ratios of specific heats. */
enum { COUNT, MASS, MOMENTUM, MOTION = MOMENTUM + 3, GAMMA, SUMS };

/* Over inlets. Particles from `end` on have only just been made. */
typedef struct {
    sp_particle_arrays particles;
    sp_gas_model gas;
    sp_cell_lists lists;
    sp_const_inlet_1d inlets;
    int64_t end;
    qn_f64_2d sums;
} sum_inlet_cells_args;
QN_DECLARE_KERNEL(sum_inlet_cells);

QN_KERNEL(sum_inlet_cells, k, n) {
    const int64_t bin = (int64_t)qn_at(k->inlets, n).cell * k->lists.groups;
    const int32_t end = qn_at(k->lists.offsets, bin + k->lists.groups);
    double sum[SUMS] = {0};
    for (int32_t place = qn_at(k->lists.offsets, bin); place < end; place++) {
        const int32_t i = qn_at(k->lists.order, place);
        if (i >= k->end) continue;
        const sp_molecule molecule = sp_molecule_of(&k->particles, &k->gas, i);
        const sp_species_data *kind = &qn_at(k->gas.species, molecule.species);
        sum[COUNT] += 1;
        sum[MASS] += kind->mass;
        for (int axis = 0; axis < 3; axis++) sum[MOMENTUM + axis] += kind->mass * molecule.v[axis];
        sum[MOTION] += kind->mass * sp_dot(molecule.v, molecule.v);
        sum[GAMMA] += 1 + 2.0 / (3 + kind->rot_dof);
    }
    for (int which = 0; which < SUMS; which++) qn_at(k->sums, n, which) = sum[which];
}

#if QN_PASS_HOST
/* Gives the inlet its stream and temperatures, and returns its density. An empty cell leaves it the
 * mixture's temperature. A few particles can call for any gain in speed, so that stays subsonic. */
static double follow_cell(const sp_particle_store *p, const double sum[SUMS], double usual_temp,
                          sp_inlet *inlet) {
    const double count = sum[COUNT];
    for (int axis = 0; axis < 3; axis++)
        inlet->stream[axis] = count > 0 ? sum[MOMENTUM + axis] / sum[MASS] : 0;
    const double volume = sp_grid_gas_volume(&p->domain->host, inlet->cell);
    const double density = sp_per_volume(count * p->gas->fnum, volume);
    if (inlet->finds_temp) inlet->temp[0] = usual_temp;
    if (inlet->finds_temp && density > 0 && inlet->pressure > 0) {
        const double thermal = sum[MOTION] - sum[MASS] * sp_dot(inlet->stream, inlet->stream);
        const double temp = count > 1 && thermal > 1e-9 * sum[MOTION]
                                ? thermal / (3 * SP_BOLTZMANN * (count - 1))
                                : usual_temp;
        const double mass = sum[MASS] / count, energy = sum[GAMMA] / count * SP_BOLTZMANN * temp;
        const double sound = sqrt(energy / mass);
        const double lack = inlet->pressure - density * SP_BOLTZMANN * temp;
        const double gain = sp_clamp(lack / (density * mass * sound), -sound, sound);
        for (int axis = 0; axis < 3; axis++) inlet->stream[axis] += gain * inlet->normal[axis];
        inlet->temp[0] = inlet->pressure / (SP_BOLTZMANN * (density + lack / energy));
    }
    inlet->temp[1] = inlet->temp[2] = inlet->temp[0];
    return inlet->pressure / (SP_BOLTZMANN * inlet->temp[0]);
}

static qn_status follow_sums(sp_inflow *inflow, qn_const_f64_2d sums, double *most) {
    const sp_particle_store *p = inflow->particles;
    sp_mixture mix = p->gas->mixtures[inflow->mixture];
    const double usual_temp = sp_mixture_state(p->gas, &mix).temp;
    for (int64_t n = 0; n < inflow->count; n++) {
        sp_inlet *inlet = &qn_at(inflow->inlets, n);
        const double nrho = follow_cell(p, &qn_at(sums, n, 0), usual_temp, inlet);
        memcpy(mix.fraction, &qn_at(inflow->fractions, n, 0), (size_t)mix.members * sizeof(double));
        QN_TRY(sp_inflow_flux(inflow, inlet, nrho, &mix, &inlet->expected,
                              &qn_at(inflow->shares, n, 0)));
        *most = fmax(*most, inlet->expected);
    }
    return QN_OK;
}

qn_status sp_inflow_follow_cells(sp_inflow *inflow) {
    sp_particle_store *p = inflow->particles;
    QN_TRY(sp_lists_sort_to_measure(p));
    sum_inlet_cells_args args = {.particles = p->arrays,
                                 .gas = sp_gas_of(p->gas),
                                 .lists = sp_lists_sorted(p),
                                 .inlets = inflow->device_inlets.ro,
                                 .end = p->first_new};
    if (!inflow->cell_sums.data)
        QN_TRY(qn_view_create(p->exec, &inflow->cell_sums, "inlets' cells", QN_PINNED,
                              inflow->count, SUMS));
    args.sums = inflow->cell_sums;
    QN_TRY(qn_launch_with(p->exec, sum_inlet_cells, inflow->count, args));
    QN_TRY(qn_fence(p->exec));
    double most = 0;
    QN_TRY(follow_sums(inflow, args.sums.ro, &most));
    most = qn_comm_reduce_f64(p->comm, QN_OP_MAX, most);
    if (!(most < QN_ITEM_LIMIT))
        return qn_fail(QN_BAD_INPUT, "a subsonic inlet is due %g particles in a step; raise fnum",
                       most);
    inflow->id_stride = (int64_t)most + 1;
    return sp_inflow_upload(inflow);
}
#endif
