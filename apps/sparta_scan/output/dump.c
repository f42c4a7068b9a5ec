/* What SPARTA's text dumps can show of a particle and of a cell. */
#include "output/output.h"

#define PARTICLE_ATTRIBUTES "id|type|proc|cellID|x|y|z|xs|ys|zs|vx|vy|vz|ke|erot|evib"
enum { ID, TYPE, PROC, CELL_ID, X, XS = X + 3, VX = XS + 3, KE = VX + 3, EROT, EVIB };

#define CELL_ATTRIBUTES "id|idstr|proc|split|xlo|ylo|zlo|xhi|yhi|zhi|xc|yc|zc|vol"
enum { SPLIT = 3, XLO, VOLUME = XLO + 9 };

enum { FIRST_FOUR = 0xf }; /* of both are integers */

static double particle_attribute(void *state, const void *record, QN_UNUSED int64_t slot,
                                 int which) {
    const sp_state *sim = state;
    const sp_particle_record *p = record;
    const qn_script_box *box = &sim->script.box;
    const int axis = (which + 2) % 3;
    const double speed_squared = p->v[0] * p->v[0] + p->v[1] * p->v[1] + p->v[2] * p->v[2];
    switch (which >= X && which < KE ? which - axis : which) {
    case ID: return (double)p->id;
    case TYPE: return p->species + 1;
    case PROC: return sim->script.app->rank;
    case CELL_ID: return (double)sp_grid_global_cell_at(&sim->domain.grid, p->x) + 1;
    case X: return p->x[axis];
    case XS: return (p->x[axis] - box->lo[axis]) / (box->hi[axis] - box->lo[axis]);
    case VX: return p->v[axis];
    case KE: return 0.5 * sim->gas.species[p->species].mass * speed_squared;
    }
    const qn_field *energy = qn_columns_find(&sim->particles.set, which == EROT ? "erot" : "evib");
    return energy ? qn_field_value(energy, record, 0) : 0;
}

static bool is_in_mixture(void *state, int mixture_index, const void *record) {
    const sp_mixture *mix = &((sp_state *)state)->gas.mixtures[mixture_index];
    for (int member = 0; member < mix->members; member++)
        if (mix->species[member] == ((const sp_particle_record *)record)->species) return true;
    return false;
}

static double cell_attribute(void *state, QN_UNUSED const void *record, int64_t cell, int which) {
    static const double lower_upper_centre[] = {0, 1, 0.5};
    const sp_grid_domain *domain = &((sp_state *)state)->domain;
    if (which < PROC) return (double)sp_grid_global_cell(&domain->grid, (int32_t)cell) + 1;
    if (which < XLO) return which == PROC ? domain->app->rank : 0;
    if (which == VOLUME) return sp_grid_gas_volume(&domain->grid, (int32_t)cell);
    double x[3];
    sp_grid_cell_point(&domain->grid, (int32_t)cell, lower_upper_centre[(which - XLO) / 3], x);
    return x[(which - XLO) % 3];
}

void sp_describe_scopes(sp_state *sim) {
    sim->particle_scope = (qn_scope){.noun = "particle",
                                     .heading = "ATOMS",
                                     .set = &sim->particles.set,
                                     .has_records = true,
                                     .attributes = PARTICLE_ATTRIBUTES,
                                     .integers = FIRST_FOUR,
                                     .attribute = particle_attribute,
                                     .selects = is_in_mixture};
    sim->cell_scope = (qn_scope){.noun = "cell",
                                 .heading = "CELLS",
                                 .set = &sim->domain.set,
                                 .attributes = CELL_ATTRIBUTES,
                                 .integers = FIRST_FOUR,
                                 .attribute = cell_attribute};
}

qn_status sp_dump_command(void *state, qn_args *args) {
    sp_state *sim = state;
    char name[QN_NAME_LIMIT];
    QN_TRY(sp_require_grid(&sim->domain, args));
    qn_arg_new_id(args, "dump ID", true, name);
    const bool of_cells = qn_arg_choice(args, "dump style", "particle|grid") == 1;
    const int selection =
        of_cells ? qn_arg_group(&sim->script, args) : sp_gas_arg_mixture(&sim->gas, args);
    return qn_dump_define(&sim->script, name, of_cells ? &sim->cell_scope : &sim->particle_scope,
                          selection, false, args);
}
