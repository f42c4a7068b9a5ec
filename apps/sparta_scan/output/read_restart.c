/* Every value is checked as it is read: a damaged file must not be able to derail a kernel. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/restart.h"
#include "output/restart_averages.h"
#include "output/snapshot.h"
#include "step/balance.h"
#include "step/domain.h"
#include "step/particles.h"

static qn_status refuse(const qn_file *file, const char *what) {
    return qn_fail(QN_BAD_INPUT, "%s is damaged: impossible %s", qn_file_path(file), what);
}

static qn_status get_count(const qn_file *file, const char *object, const char *name, int64_t most,
                           int64_t *value) {
    QN_TRY(qn_file_get_i64(file, object, name, value));
    return *value >= 0 && *value <= most ? QN_OK : refuse(file, name);
}

static qn_status get_name(const qn_file *file, const char *object, const char *name, char *to,
                          size_t size) {
    char *text;
    QN_TRY(qn_file_get_text(file, object, name, &text));
    const bool fits = (size_t)snprintf(to, size, "%s", text) < size;
    free(text);
    return fits ? QN_OK : refuse(file, name);
}

static qn_status get_state(const qn_file *file, const char *object, const char *name, bool complete,
                           gas_state *state) {
    QN_TRY(qn_file_get(file, object, name, QN_F64, QN_DIMS(STORED_STATE_COLUMNS), state));
    const double sum =
        state->nrho + state->temp + state->stream[0] + state->stream[1] + state->stream[2];
    const bool negative = state->nrho <= 0 || state->temp < 0 || state->trot < 0 || state->tvib < 0;
    return negative || (complete && !isfinite(sum)) ? refuse(file, name) : QN_OK;
}

static qn_status read_domain(simulation *sim, const qn_file *file) {
    int64_t dimension, cells[3];
    char boundary[7];
    double lo[3], hi[3];
    QN_TRY(get_count(file, "/restart", "dimension", 3, &dimension));
    QN_TRY(get_name(file, "/restart", "boundary", boundary, sizeof boundary));
    QN_TRY(qn_file_get(file, "/restart", "box_lo", QN_F64, QN_DIMS(3), lo));
    QN_TRY(qn_file_get(file, "/restart", "box_hi", QN_F64, QN_DIMS(3), hi));
    QN_TRY(qn_file_get(file, "/restart", "cells", QN_I64, QN_DIMS(3), cells));
    if (dimension < 2 || strspn(boundary, "oprs") != 6)
        return refuse(file, "dimension or boundary");
    for (int axis = 0; axis < 3; axis++) {
        if (cells[axis] < 1 || cells[axis] > 1 << 30) return refuse(file, "cells");
        if ((boundary[2 * axis] == 'p') != (boundary[2 * axis + 1] == 'p')) {
            return refuse(file, "boundary");
        }
    }
    sim->domain.grid.dimension = (int32_t)dimension;
    memcpy(sim->domain.boundary, boundary, 6);
    QN_TRY(domain_create_box(sim, lo, hi));
    return domain_create_grid(sim, cells);
}

static qn_status read_clock(simulation *sim, const qn_file *file) {
    int64_t seed, unfinished, steps[3];
    QN_TRY(get_count(file, "/restart", "seed", INT64_MAX, &seed));
    QN_TRY(get_count(file, "/restart", "step", STEP_LIMIT, &sim->step));
    QN_TRY(get_count(file, "/restart", "age", 4 * STEP_LIMIT, &sim->age));
    QN_TRY(get_count(file, "/restart", "age_base", sim->age, &sim->age_base));
    QN_TRY(get_count(file, "/restart", "next_id", 2 * STEP_LIMIT, &sim->particles.next_id));
    QN_TRY(get_count(file, "/restart", "unfinished", 1, &unfinished));
    QN_TRY(qn_file_get(file, "/restart", "run", QN_I64, QN_DIMS(3), steps));
    QN_TRY(qn_file_get_f64(file, "/restart", "time_base", &sim->time_base));
    QN_TRY(qn_file_get_f64(file, "/restart", "dt", &sim->dt));
    if (!(sim->dt > 0) || !isfinite(sim->dt + sim->time_base)) return refuse(file, "dt or time");
    if (!sim->seeded) sim->seed = (uint64_t)seed;
    sim->seeded = sim->seed != 0;
    sim->resumes = unfinished;
    sim->run = (run_state){.first = sim->step, .first_age = sim->age, .ramp_first = sim->step};
    if (!unfinished) return QN_OK;
    if (steps[1] < 0 || steps[1] > sim->step || steps[0] <= sim->step || steps[2] < steps[0]) {
        return refuse(file, "run");
    }
    sim->run.last = steps[0];
    sim->run.ramp_first = steps[1];
    sim->run.ramp_last = steps[2];
    return QN_OK;
}

static qn_status read_species(gas_description *gas, const qn_file *file, int index) {
    char path[64], name[SPECIES_NAME_SIZE];
    double row[STORED_SPECIES_COLUMNS];
    snprintf(path, sizeof path, "/restart/species/%d", index);
    QN_TRY(get_name(file, path, "name", name, sizeof name));
    QN_TRY(qn_file_get(file, path, "values", QN_F64, QN_DIMS(STORED_SPECIES_COLUMNS), row));
    if (!(fabs(row[STORED_ROT_DOF]) + fabs(row[STORED_VIB_DOF]) < 1e6))
        return refuse(file, "species");
    const species_data data = {.mass = row[STORED_MASS],
                               .rot_dof = (int32_t)row[STORED_ROT_DOF],
                               .rot_chance = row[STORED_ROT_CHANCE],
                               .vib_dof = (int32_t)row[STORED_VIB_DOF],
                               .vib_chance = row[STORED_VIB_CHANCE],
                               .vib_temp = row[STORED_VIB_TEMP]};
    return gas_add_species(gas, name, &data);
}

static qn_status read_mixture(gas_description *gas, const qn_file *file, int index) {
    mixture *mix = &gas->mixtures[index];
    char path[64], attribute[32];
    int64_t members, groups;
    snprintf(path, sizeof path, "/restart/mixtures/%d", index);
    QN_TRY(get_name(file, path, "name", mix->name, sizeof mix->name));
    QN_TRY(get_state(file, path, "state", false, &mix->state));
    QN_TRY(get_count(file, path, "members", gas->species_count, &members));
    QN_TRY(get_count(file, path, "groups", members, &groups));
    mix->members = (int)members;
    mix->groups = (int)groups;
    if (members == 0) return QN_OK;
    QN_TRY(qn_file_get(file, path, "species", QN_I32, QN_DIMS(members), mix->species));
    QN_TRY(qn_file_get(file, path, "group", QN_I32, QN_DIMS(members), mix->group));
    QN_TRY(qn_file_get(file, path, "fraction", QN_F64, QN_DIMS(members), mix->fraction));
    bool seen[SPECIES_LIMIT] = {0};
    for (int member = 0; member < members; member++) {
        const int species = mix->species[member], group = mix->group[member];
        if (species < 0 || species >= gas->species_count || seen[species] || group < 0 ||
            group >= groups || mix->fraction[member] < 0) {
            return refuse(file, "mixture");
        }
        seen[species] = true;
    }
    for (int group = 0; group < groups; group++) {
        snprintf(attribute, sizeof attribute, "group_name_%d", group);
        QN_TRY(get_name(file, path, attribute, mix->group_name[group], NAME_SIZE));
    }
    return QN_OK;
}

static qn_status read_gas(simulation *sim, const qn_file *file) {
    gas_description *gas = &sim->gas;
    int64_t species, mixtures;
    gas_init(gas);
    QN_TRY(qn_file_get_f64(file, "/restart", "fnum", &gas->fnum));
    if (!(gas->fnum > 0) || !isfinite(gas->fnum)) return refuse(file, "fnum");
    QN_TRY(get_state(file, "/restart", "global", true, &gas->global));
    QN_TRY(get_count(file, "/restart", "species", SPECIES_LIMIT, &species));
    QN_TRY(get_count(file, "/restart", "mixtures", MIXTURE_LIMIT, &mixtures));
    for (int index = 0; index < species; index++) QN_TRY(read_species(gas, file, index));
    for (int index = 0; index < mixtures; index++) QN_TRY(read_mixture(gas, file, index));
    gas->mixture_count = QN_MAX(gas->mixture_count, (int)mixtures);
    return gas_update(sim);
}

qn_status restart_read_field(simulation *sim, const qn_file *file, const char *path,
                             int64_t columns, double least, double most, cell_field *field) {
    const field_block block = snapshot_field_block(sim, columns);
    qn_f64_2d host;
    QN_TRY(qn_view_create(sim->exec, &host, path, QN_HOST, local_cells(sim), columns));
    QN_TRY(qn_file_read_block(file, path, QN_F64, block.start, block.count, host.data));
    const bool bounded = isfinite(least) || isfinite(most);
    for (int64_t n = 0; bounded && n < qn_view_size(host); n++) {
        if (!(host.data[n] >= least && host.data[n] < most)) return refuse(file, path);
    }
    QN_TRY(field_fit(sim, field, path, columns));
    QN_TRY(qn_view_copy(sim->exec, *field, host));
    qn_view_free(sim->exec, &host);
    return QN_OK;
}

static qn_status read_accounts(simulation *sim, const qn_file *file) {
    if (!qn_file_has(file, "/cells/vremax")) return QN_OK;
    qn_dims dims;
    QN_TRY(qn_file_dims(file, "/cells/vremax", &dims));
    const int64_t species = sim->gas.species_count, pairs = dims.rank == 4 ? dims.of[3] : 0;
    if (pairs < 1 || pairs > species * (species + 1) / 2) return refuse(file, "/cells/vremax");
    QN_TRY(qn_require_memory(sim->app, "storing the collision groups",
                             16.0 * (double)pairs * (double)local_cells(sim), 0));
    sim->collider.restored = true;
    QN_TRY(
        restart_read_field(sim, file, "/cells/vremax", pairs, 0, INFINITY, &sim->collider.vremax));
    return restart_read_field(sim, file, "/cells/remain", pairs, 0, 1, &sim->collider.remain);
}

/* Reads rows of `width` reals, each within its bounds, into an array for each column. */
static qn_status read_reals(simulation *sim, const qn_file *file, const char *path, qn_span rows,
                            int width, const double *lo, const double *hi, const qn_f64_1d *to) {
    const int64_t count = rows.end - rows.begin;
    qn_f64_2d host;
    QN_TRY(qn_view_create(sim->exec, &host, path, QN_HOST | QN_UNINITIALIZED, count, width));
    QN_TRY(qn_file_read_rows(file, path, QN_F64, rows.begin,
                             width > 1 ? QN_DIMS(count, width) : QN_DIMS(count), host.data));
    for (int column = 0; column < width; column++) {
        for (int64_t i = 0; i < count; i++) {
            const double value = qn_at(host, i, column);
            if (!(value >= lo[column] && value <= hi[column])) return refuse(file, path);
        }
        qn_f64_strided values;
        QN_TRY(qn_subview(&values, host, QN_ALL, QN_INDEX(column)));
        QN_TRY(qn_view_copy(sim->exec, qn_view_range(to[column], 0, count), values));
    }
    qn_view_free(sim->exec, &host);
    return QN_OK;
}

static qn_status read_identities(simulation *sim, const qn_file *file, qn_span rows) {
    const particle_arrays *arrays = &sim->particles.arrays;
    const int64_t count = rows.end - rows.begin;
    qn_i64_1d ids;
    qn_u8_1d species;
    QN_TRY(qn_view_create(sim->exec, &ids, "ids", QN_HOST, count));
    QN_TRY(qn_view_create(sim->exec, &species, "species", QN_HOST, count));
    QN_TRY(qn_file_read_rows(file, "/particles/id", QN_I64, rows.begin, QN_DIMS(count), ids.data));
    QN_TRY(qn_file_read_rows(file, "/particles/species", QN_U8, rows.begin, QN_DIMS(count),
                             species.data));
    for (int64_t i = 0; i < count; i++) {
        if (qn_at(ids, i) <= (i ? qn_at(ids, i - 1) : 0) ||
            qn_at(ids, i) >= sim->particles.next_id) {
            return refuse(file, "/particles/id");
        }
        if (qn_at(species, i) >= sim->gas.species_count) return refuse(file, "/particles/species");
    }
    QN_TRY(qn_view_copy(sim->exec, qn_view_range(arrays->id, 0, count), ids));
    QN_TRY(qn_view_copy(sim->exec, qn_view_range(arrays->species, 0, count), species));
    qn_view_free(sim->exec, &ids);
    qn_view_free(sim->exec, &species);
    return QN_OK;
}

static qn_status read_rows(simulation *sim, const qn_file *file, qn_span rows) {
    static const double none[] = {0}, least[] = {-1e100, -1e100, -1e100};
    static const double most[] = {1e100, 1e100, 1e100};
    const cell_grid *grid = &sim->domain.grid;
    const particle_arrays *arrays = &sim->particles.arrays;
    const bool flat = grid->dimension == 2;
    const double lo[] = {grid->lo[0], grid->lo[1], flat ? 0 : grid->lo[2]};
    const double hi[] = {grid->hi[0], grid->hi[1], flat ? 0 : grid->hi[2]};
    QN_TRY(particles_reserve(sim, rows.end - rows.begin));
    QN_TRY(read_identities(sim, file, rows));
    QN_TRY(read_reals(sim, file, "/particles/x", rows, 3, lo, hi, arrays->x));
    QN_TRY(read_reals(sim, file, "/particles/v", rows, 3, least, most, arrays->v));
    if (arrays->erot.data) {
        QN_TRY(read_reals(sim, file, "/particles/erot", rows, 1, none, most, &arrays->erot));
    }
    if (arrays->evib.data) {
        QN_TRY(read_reals(sim, file, "/particles/evib", rows, 1, none, most, &arrays->evib));
    }
    sim->particles.count = rows.end - rows.begin;
    return QN_OK;
}

/* Each rank reads an equal share, and sends the particles to their cells. */
static qn_status read_particles(simulation *sim, const qn_file *file) {
    qn_dims dims;
    QN_TRY(qn_file_dims(file, "/particles/id", &dims));
    if (dims.rank != 1) return refuse(file, "/particles/id");
    const qn_span rows = qn_even_share(dims.of[0], sim->app->rank, sim->app->ranks);
    QN_TRY(particles_add_energies(sim, qn_file_has(file, "/particles/erot"),
                                  qn_file_has(file, "/particles/evib")));
    QN_TRY(particles_require_room(sim, (double)(rows.end - rows.begin)));
    QN_TRY(qn_comm_agree(sim->comm, read_rows(sim, file, rows)));
    QN_TRY(particles_go_home(sim));
    qn_print(sim->app, "Read %" PRId64 " particles at step %" PRId64 "\n", dims.of[0], sim->step);
    return QN_OK;
}

static qn_status read_contents(simulation *sim, const qn_file *file) {
    QN_TRY(read_domain(sim, file));
    QN_TRY(read_clock(sim, file));
    QN_TRY(read_gas(sim, file));
    QN_TRY(read_accounts(sim, file));
    QN_TRY(restart_read_averages(sim, file));
    return read_particles(sim, file);
}

qn_status read_restart_command(void *state, qn_args *args) {
    simulation *sim = state;
    const char *name = qn_arg_word(args, "restart file");
    if (qn_arg_is(args, "gridcut")) {
        qn_arg_real(args, "gridcut");
        qn_mention_no_effect(sim->app, "global gridcut", "no rank stores ghost cells");
    }
    bool by_particles = false;
    const bool balances = qn_arg_is(args, "balance");
    if (balances) QN_TRY(take_balance_style(sim, args, &by_particles));
    QN_TRY(qn_args_end(args));
    if (sim->domain.has_box || sim->gas.species_count || sim->gas.mixture_count > 2) {
        return qn_args_fail(args, "read_restart brings its own box, species and mixtures, and "
                                  "cannot follow commands that define them");
    }
    qn_file *file;
    QN_TRY(qn_checkpoint_open(sim->app, name, RESTART_VERSION, &file));
    const qn_status status = read_contents(sim, file);
    qn_file_close(file);
    sim->restarted = true;
    sim->torn = status != QN_OK;
    return status == QN_OK && balances ? rebalance(sim, by_particles) : status;
}
