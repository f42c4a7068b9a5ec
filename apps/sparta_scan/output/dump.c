/* What SPARTA's text dumps can show of a particle, a cell and an element. */
#include <inttypes.h>
#include <stdio.h>

#include "output/output.h"

#define PARTICLE_ATTRIBUTES "id|type|proc|cellID|x|y|z|xs|ys|zs|vx|vy|vz|ke|erot|evib"
enum { ID, TYPE, PROC, CELL_ID, X, XS = X + 3, VX = XS + 3, KE = VX + 3, EROT, EVIB };

#define CELL_ATTRIBUTES "id|idstr|proc|split|xlo|ylo|zlo|xhi|yhi|zhi|xc|yc|zc|vol"
enum { ID_TEXT = 1, SPLIT = 3, XLO, VOLUME = XLO + 9 };

#define ELEMENT_ATTRIBUTES "id|type|v1x|v1y|v1z|v2x|v2y|v2z|v3x|v3y|v3z|area"
enum { VERTICES = 2, AREA = VERTICES + 9 };

enum { FIRST_TWO = 0x3, FIRST_FOUR = 0xf }; /* as masks of attributes */

/* A double could not hold every cell's id. */
static double coded_id(const sp_cell_grid *grid, int32_t cell) {
    return qn_f64_of_bits((uint64_t)sp_grid_cell_info(grid, cell).id);
}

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
    case CELL_ID: return coded_id(&sim->domain.host, sp_grid_nearest_cell(&sim->domain.host, p->x));
    case X: return p->x[axis];
    case XS: return (p->x[axis] - box->lo[axis]) / (box->hi[axis] - box->lo[axis]);
    case VX: return p->v[axis];
    case KE: return 0.5 * sim->gas.species[p->species].mass * speed_squared;
    }
    const qn_field *energy = qn_columns_find(&sim->particles.set, which == EROT ? "erot" : "evib");
    return energy ? qn_field_value(energy, record, 0) : 0;
}

static bool is_in_mixture(void *state, int mixture_index, const void *record,
                          QN_UNUSED int64_t slot) {
    const sp_mixture *mix = &((sp_state *)state)->gas.mixtures[mixture_index];
    for (int member = 0; member < mix->members; member++)
        if (mix->species[member] == ((const sp_particle_record *)record)->species) return true;
    return false;
}

static double cell_attribute(void *state, QN_UNUSED const void *record, int64_t cell, int which) {
    const sp_grid_domain *domain = &((sp_state *)state)->domain;
    const sp_cell_grid *grid = &domain->host;
    if (which < PROC) return coded_id(grid, (int32_t)cell);
    if (which == PROC) return domain->app->rank;
    if (which == SPLIT) return sp_grid_cell_info(grid, (int32_t)cell).piece;
    if (which == VOLUME) return sp_grid_gas_volume(grid, (int32_t)cell);
    const sp_bounds box = sp_grid_cell_bounds(grid, (int32_t)cell);
    const double lo = box.lo[(which - XLO) % 3], hi = box.hi[(which - XLO) % 3];
    return which < XLO + 3 ? lo : which < XLO + 6 ? hi : 0.5 * (lo + hi);
}

static int64_t cell_order(void *state, int64_t cell) {
    return sp_domain_cell_order(&((sp_state *)state)->domain, (int32_t)cell);
}

/* The cell's number in its parent on each level, as in 6-1-2. */
static bool spell_id(void *state, int which, int64_t id, char *to, size_t size) {
    const sp_grid_domain *domain = &((sp_state *)state)->domain;
    if (which != ID_TEXT) return false;
    for (int n = 0; n < domain->levels && id >> domain->level[n].shift; n++) {
        const int length = snprintf(to, size, n ? "-%" PRId64 : "%" PRId64,
                                    sp_id_child(id, &domain->level[n]) + 1);
        to += length;
        size -= (size_t)length;
    }
    return true;
}

static const sp_element *element_in(const sp_state *sim, int64_t slot) {
    return &qn_at(sim->surface.host.elements, sim->surface.share.begin + slot);
}

static double element_attribute(void *state, QN_UNUSED const void *record, int64_t slot,
                                int which) {
    const sp_state *sim = state;
    const sp_element *element = element_in(sim, slot);
    if (which == ID) return (double)(sim->surface.share.begin + slot + 1);
    if (which == TYPE) return element->type;
    return which == AREA ? element->area
                         : element->vertex[(which - VERTICES) / 3][(which - VERTICES) % 3];
}

static bool is_in_group(void *state, int group, QN_UNUSED const void *record, int64_t slot) {
    return sp_element_in_group(element_in(state, slot), group);
}

void sp_describe_scopes(sp_state *sim) {
    sim->particle_scope = (qn_scope){.noun = "particle",
                                     .heading = "ATOMS",
                                     .set = &sim->particles.set,
                                     .has_records = true,
                                     .attributes = PARTICLE_ATTRIBUTES,
                                     .integers = FIRST_FOUR,
                                     .attribute = particle_attribute,
                                     .selects = is_in_mixture,
                                     .coded = 1 << CELL_ID,
                                     .spell = spell_id};
    sim->cell_scope = (qn_scope){.noun = "cell",
                                 .heading = "CELLS",
                                 .set = &sim->domain.set,
                                 .attributes = CELL_ATTRIBUTES,
                                 .integers = FIRST_FOUR,
                                 .attribute = cell_attribute,
                                 .order = cell_order,
                                 .coded = FIRST_TWO,
                                 .spell = spell_id};
    sim->element_scope = (qn_scope){.noun = "element",
                                    .heading = "SURFS",
                                    .set = &sim->surface.set,
                                    .attributes = ELEMENT_ATTRIBUTES,
                                    .integers = FIRST_TWO,
                                    .attribute = element_attribute,
                                    .selects = is_in_group,
                                    .subsets = &sim->surface.groups,
                                    .areas = &sim->surface.areas};
}

qn_status sp_dump_command(void *state, qn_args *args) {
    sp_state *sim = state;
    char name[QN_NAME_LIMIT];
    QN_TRY(sp_require_grid(&sim->domain, args));
    qn_arg_new_id(args, "dump ID", true, name);
    enum { PARTICLES, CELLS, ELEMENTS };
    const qn_scope *const scopes[] = {&sim->particle_scope, &sim->cell_scope, &sim->element_scope};
    const int style = qn_arg_choice(args, "dump style", "particle|grid|surf");
    const int selection = style == PARTICLES ? sp_gas_arg_mixture(&sim->gas, args)
                          : style == CELLS   ? qn_arg_group(&sim->script, args)
                                             : qn_arg_group_of(&sim->surface.groups, args);
    return qn_dump_define(&sim->script, name, scopes[style], selection, false, args);
}
