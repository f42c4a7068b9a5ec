/* Every value is checked as it is read: a damaged file must not be able to derail a kernel. */
#include <inttypes.h>
#include <stdio.h>

#include "fixes/saved_averages.h"
#include "output/output.h"

static qn_status get_state(const qn_file *file, const char *object, const char *name, bool complete,
                           sp_gas_state *state) {
    QN_TRY(qn_file_get(file, object, name, QN_F64, QN_DIMS(SP_STORED_STATE_COLUMNS), state));
    const double sum =
        state->nrho + state->temp + state->stream[0] + state->stream[1] + state->stream[2];
    const bool negative = state->nrho <= 0 || state->temp < 0 || state->trot < 0 || state->tvib < 0;
    return negative || (complete && !isfinite(sum)) ? qn_fail_damaged(file, name) : QN_OK;
}

static qn_status read_domain(sp_state *sim, const qn_file *file) {
    int64_t dimension;
    char boundary[7];
    double lo[3], hi[3];
    QN_TRY(qn_restart_get_count(file, "/restart", "dimension", 3, &dimension));
    QN_TRY(qn_restart_get_name(file, "/restart", "boundary", boundary, sizeof boundary));
    QN_TRY(qn_file_get(file, "/restart", "box_lo", QN_F64, QN_DIMS(3), lo));
    QN_TRY(qn_file_get(file, "/restart", "box_hi", QN_F64, QN_DIMS(3), hi));
    if (dimension < 2 || strspn(boundary, "oprs") != 6)
        return qn_fail_damaged(file, "dimension or boundary");
    for (int axis = 0; axis < 3; axis++) {
        if ((boundary[2 * axis] == 'p') != (boundary[2 * axis + 1] == 'p')) {
            return qn_fail_damaged(file, "boundary");
        }
    }
    sim->script.box.dimension = (int32_t)dimension;
    memcpy(sim->script.box.boundary, boundary, 6);
    QN_TRY(sp_box_create(sim->script.app, &sim->script.box, lo, hi));
    QN_TRY(sp_domain_read_roots(&sim->domain, &sim->script.box, file));
    QN_TRY(sp_surface_read_restart(&sim->surface, &sim->script.box, file));
    QN_TRY(sp_domain_read_cells(&sim->domain, file));
    qn_print(sim->script.app, "Created %" PRId64 " child grid cells\n", sim->domain.total_leaves);
    return sp_domain_describe_cuts(&sim->domain);
}

static qn_status read_clock(sp_state *sim, const qn_file *file) {
    int64_t seed, unfinished, steps[3];
    QN_TRY(qn_restart_get_count(file, "/restart", "seed", INT64_MAX, &seed));
    QN_TRY(qn_restart_get_count(file, "/restart", "step", SP_STEP_LIMIT, &sim->script.clock.step));
    QN_TRY(
        qn_restart_get_count(file, "/restart", "age", 4 * SP_STEP_LIMIT, &sim->script.clock.age));
    QN_TRY(qn_restart_get_count(file, "/restart", "age_base", sim->script.clock.age,
                                &sim->script.clock.age_base));
    QN_TRY(qn_restart_get_count(file, "/restart", "next_id", 2 * SP_STEP_LIMIT,
                                &sim->particles.next_id));
    QN_TRY(qn_restart_get_count(file, "/restart", "unfinished", 1, &unfinished));
    QN_TRY(qn_file_get(file, "/restart", "run", QN_I64, QN_DIMS(3), steps));
    QN_TRY(qn_file_get_f64(file, "/restart", "time_base", &sim->script.clock.time_base));
    QN_TRY(qn_file_get_f64(file, "/restart", "dt", &sim->script.clock.dt));
    if (!(sim->script.clock.dt > 0) ||
        !isfinite(sim->script.clock.dt + sim->script.clock.time_base))
        return qn_fail_damaged(file, "dt or time");
    if (!sim->particles.seed) sim->particles.seed = (uint64_t)seed;
    sim->context.resumes = unfinished;
    sim->script.run = (qn_run){.first = sim->script.clock.step,
                               .first_age = sim->script.clock.age,
                               .ramp_first = sim->script.clock.step};
    if (!unfinished) return QN_OK;
    if (steps[1] < 0 || steps[1] > sim->script.clock.step || steps[0] <= sim->script.clock.step ||
        steps[2] < steps[0]) {
        return qn_fail_damaged(file, "run");
    }
    sim->script.run.last = steps[0];
    sim->script.run.ramp_first = steps[1];
    sim->script.run.ramp_last = steps[2];
    return QN_OK;
}

static qn_status read_species(sp_gas_description *gas, const qn_file *file, int index) {
    char path[64], name[SP_SPECIES_NAME_SIZE];
    double row[SP_STORED_SPECIES_COLUMNS];
    snprintf(path, sizeof path, "/restart/species/%d", index);
    QN_TRY(qn_restart_get_name(file, path, "name", name, sizeof name));
    QN_TRY(qn_file_get(file, path, "values", QN_F64, QN_DIMS(SP_STORED_SPECIES_COLUMNS), row));
    if (!(fabs(row[SP_STORED_ROT_DOF]) + fabs(row[SP_STORED_VIB_DOF]) < 1e6))
        return qn_fail_damaged(file, "species");
    const sp_species_data data = {.mass = row[SP_STORED_MASS],
                                  .rot_dof = (int32_t)row[SP_STORED_ROT_DOF],
                                  .rot_chance = row[SP_STORED_ROT_CHANCE],
                                  .vib_dof = (int32_t)row[SP_STORED_VIB_DOF],
                                  .vib_chance = row[SP_STORED_VIB_CHANCE],
                                  .vib_temp = row[SP_STORED_VIB_TEMP]};
    return sp_gas_add_species(gas, name, &data);
}

static qn_status read_mixture(sp_gas_description *gas, const qn_file *file, int index) {
    sp_mixture *mix = &gas->mixtures[index];
    char path[64], attribute[32];
    int64_t members, groups;
    snprintf(path, sizeof path, "/restart/mixtures/%d", index);
    QN_TRY(qn_restart_get_name(file, path, "name", mix->name, sizeof mix->name));
    QN_TRY(get_state(file, path, "state", false, &mix->state));
    QN_TRY(qn_restart_get_count(file, path, "members", gas->species_count, &members));
    QN_TRY(qn_restart_get_count(file, path, "groups", members, &groups));
    mix->members = (int)members;
    mix->groups = (int)groups;
    if (members == 0) return QN_OK;
    QN_TRY(qn_file_get(file, path, "species", QN_I32, QN_DIMS(members), mix->species));
    QN_TRY(qn_file_get(file, path, "group", QN_I32, QN_DIMS(members), mix->group));
    QN_TRY(qn_file_get(file, path, "fraction", QN_F64, QN_DIMS(members), mix->fraction));
    bool seen[SP_SPECIES_LIMIT] = {0};
    for (int member = 0; member < members; member++) {
        const int species = mix->species[member], group = mix->group[member];
        if (species < 0 || species >= gas->species_count || seen[species] || group < 0 ||
            group >= groups || mix->fraction[member] < 0) {
            return qn_fail_damaged(file, "mixture");
        }
        seen[species] = true;
    }
    for (int group = 0; group < groups; group++) {
        snprintf(attribute, sizeof attribute, "group_name_%d", group);
        QN_TRY(qn_restart_get_name(file, path, attribute, mix->group_name[group], QN_NAME_LIMIT));
    }
    return QN_OK;
}

static qn_status read_gas(sp_state *sim, const qn_file *file) {
    sp_gas_description *gas = &sim->gas;
    int64_t species, mixtures;
    sp_gas_init(gas);
    QN_TRY(qn_file_get_f64(file, "/restart", "fnum", &gas->fnum));
    if (!(gas->fnum > 0) || !isfinite(gas->fnum)) return qn_fail_damaged(file, "fnum");
    QN_TRY(get_state(file, "/restart", "global", true, &gas->global));
    QN_TRY(qn_restart_get_count(file, "/restart", "species", SP_SPECIES_LIMIT, &species));
    QN_TRY(qn_restart_get_count(file, "/restart", "mixtures", SP_MIXTURE_LIMIT, &mixtures));
    for (int index = 0; index < species; index++) QN_TRY(read_species(gas, file, index));
    for (int index = 0; index < mixtures; index++) QN_TRY(read_mixture(gas, file, index));
    gas->mixture_count = QN_MAX(gas->mixture_count, (int)mixtures);
    return sp_particles_match_gas(&sim->particles);
}

static qn_status read_collision_fields(sp_state *sim, const qn_file *file) {
    sp_gas_collider *model = &sim->collider;
    if (!qn_file_has(file, "/cells/vremax")) return QN_OK;
    QN_TRY(
        sp_field_read(&sim->domain, file, "/cells/vremax", "vremax", 0, INFINITY, &model->vremax));
    QN_TRY(sp_field_read(&sim->domain, file, "/cells/remain", "remainders", 0, 1, &model->remain));
    const int64_t species = sim->gas.species_count, pairs = model->vremax.extent[1];
    model->restored = true;
    const bool sound = pairs <= species * (species + 1) / 2 && pairs == model->remain.extent[1];
    return sound ? QN_OK : qn_fail_damaged(file, "/cells/vremax");
}

static const char *check_particle(void *state, void *record) {
    const sp_state *sim = state;
    const qn_script_box *box = &sim->script.box;
    const sp_particle_record *p = record;
    if (p->id >= sim->particles.next_id) return "/particles/id";
    if (p->species >= sim->gas.species_count) return "/particles/species";
    for (int axis = 0; axis < 3; axis++) {
        const bool inside = axis < box->dimension
                                ? p->x[axis] >= box->lo[axis] && p->x[axis] <= box->hi[axis]
                                : p->x[axis] == 0;
        if (!inside) return "/particles/x";
        if (!(fabs(p->v[axis]) <= 1e100)) return "/particles/v";
    }
    for (int mode = 0; mode < 2; mode++) {
        const qn_field *field = qn_columns_find(&sim->particles.set, mode ? "evib" : "erot");
        const double energy = field ? qn_field_value(field, record, 0) : 0;
        if (!(energy >= 0 && energy <= 1e100)) return mode ? "/particles/evib" : "/particles/erot";
    }
    return NULL;
}

/* Each rank reads an equal share, and sends the particles to their cells. */
static qn_status read_particles(sp_state *sim, const qn_file *file) {
    sp_particle_store *p = &sim->particles;
    int64_t total;
    QN_TRY(qn_columns_count_stored(file, "/particles", &total));
    QN_TRY(sp_particles_add_energies(p, qn_file_has(file, "/particles/erot"),
                                     qn_file_has(file, "/particles/evib")));
    p->result_bytes = sp_result_bytes(sim);
    QN_TRY(sp_particles_require_room(p, (double)total / p->app->ranks));
    QN_TRY(qn_columns_read(&p->set, file, "/particles", check_particle, sim));
    qn_print(p->app, "Read %" PRId64 " particles at step %" PRId64 "\n", total, p->clock->step);
    QN_TRY(sp_particles_scatter(p));
    return sp_particles_redistribute(p);
}

qn_status sp_read_restart(void *state, const qn_file *file) {
    sp_state *sim = state;
    sim->particles.torn = true;
    QN_TRY(read_domain(sim, file));
    QN_TRY(read_clock(sim, file));
    QN_TRY(read_gas(sim, file));
    QN_TRY(read_collision_fields(sim, file));
    QN_TRY(sp_restart_read_averages(&sim->context, file));
    QN_TRY(read_particles(sim, file));
    sim->particles.torn = false;
    return QN_OK;
}

qn_status sp_read_restart_command(void *state, qn_args *args) {
    sp_state *sim = state;
    const char *name = qn_arg_word(args, "restart file");
    if (qn_arg_is(args, "gridcut")) {
        qn_arg_real(args, "gridcut");
        qn_mention_no_effect(sim->script.app, "global gridcut", "no rank stores ghost cells");
    }
    bool by_particles = false;
    const bool balances = qn_arg_is(args, "balance");
    if (balances) QN_TRY(sp_arg_balance_style(sim->script.app, args, &by_particles));
    QN_TRY(qn_args_end(args));
    if (sim->script.box.exists || sim->gas.species_count || sim->gas.mixture_count > 2 ||
        sim->surface.groups.count > 1) {
        return qn_args_fail(args,
                            "read_restart brings its own box, groups, species and mixtures, and "
                            "cannot follow commands that define them");
    }
    QN_TRY(qn_restart_read(&sim->script, name));
    int64_t moved;
    return balances ? sp_rebalance(&sim->particles, by_particles, &moved) : QN_OK;
}
