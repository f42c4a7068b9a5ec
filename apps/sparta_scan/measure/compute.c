#include "measure/compute.h"

#include <stdlib.h>

#include "measure/totals.h"
#include "step/collide.h"
#include "step/domain.h"
#include "step/lists.h"

#define PATH_VALUE_NAMES "lambda|tau|knall|knx|kny|knz"
enum { PATH_LAMBDA, PATH_TAU, PATH_KNALL, PATH_KNX };

#define REDUCE_MODE_NAMES "sum|min|max|ave|sumsq|avesq"
enum { REDUCE_SUM, REDUCE_MIN, REDUCE_MAX, REDUCE_AVE, REDUCE_SUMSQ, REDUCE_AVESQ };

/* ---- Evaluating ---- */

qn_status require_same_groups(const simulation *sim, int mixture_index, int groups) {
    const mixture *mix = &sim->gas.mixtures[mixture_index];
    if (mix->groups == groups) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "the groups of mixture %s have changed since a compute was defined "
                   "on them; define it afterwards",
                   mix->name);
}

qn_status mixture_moments(simulation *sim, int mixture_index, cell_field *moments) {
    const mixture *mix = &sim->gas.mixtures[mixture_index];
    cell_field *field = &sim->moments[mixture_index].field;
    if (sim->moments[mixture_index].version != sim->version) {
        QN_TRY(lists_sort(sim));
        sim->lists.measured_age = sim->age;
        sum_moments_args args = {.particles = sim->particles.arrays,
                                 .gas = gas_of(sim),
                                 .lists = lists_sorted(sim),
                                 .groups = QN_MAX(mix->groups, 1)};
        QN_TRY(field_fit(sim, field, "moments", (int64_t)args.groups * MOMENTS));
        args.moments = *field;
        mixture_groups(mix, args.group_of);
        QN_TRY(qn_launch_with(sim->exec, sum_moments, local_cells(sim), args));
        sim->moments[mixture_index].version = sim->version;
    }
    *moments = *field;
    return QN_OK;
}

qn_status form_cell_quantity(simulation *sim, cell_field moments, int group, cell_quantity quantity,
                             int64_t samples, qn_f64_1d values) {
    return qn_launch(sim->exec, form_quantity, local_cells(sim), sim->domain.grid, moments.ro,
                     group, quantity, (double)samples, sim->gas.fnum, values);
}

static qn_status input_cells(simulation *sim, compute *item, int input, qn_const_f64_1d *values) {
    QN_TRY(reference_cells(sim, &item->inputs.of[input], values));
    const averages_state state = reference_averages(sim, &item->inputs.of[input]);
    if (state > item->averages) item->averages = state;
    return QN_OK;
}

static qn_status update_moments(simulation *sim, compute *item) {
    cell_field moments;
    QN_TRY(require_same_groups(sim, item->mixture, item->groups));
    QN_TRY(mixture_moments(sim, item->mixture, &moments));
    for (int column = 0; column < item->columns; column++) {
        QN_TRY(form_cell_quantity(sim, moments, column / item->wanted_count,
                                  (cell_quantity)item->wanted[column % item->wanted_count], 1,
                                  field_column(item->cells, column)));
    }
    return QN_OK;
}

static qn_status make_path_pairs(simulation *sim, path_pair_1d *pairs) {
    const int count = sim->gas.species_count;
    QN_TRY(qn_view_create(sim->exec, pairs, "path pairs", QN_DEVICE, (int64_t)count * count));
    for (int first = 0; first < count; first++) {
        path_pair row[SPECIES_LIMIT];
        for (int second = 0; second < count; second++) {
            const vss_row *vss = &sim->collider.rows[first * count + second];
            const double a = sim->gas.species[first].mass, b = sim->gas.species[second].mass;
            const double area = vss->diameter * vss->diameter;
            row[second] =
                (path_pair){PI * area * sqrt(1 + a / b),
                            2 * area * sqrt(2 * PI * BOLTZMANN * vss->tref * (a + b) / (a * b)),
                            vss->tref, vss->omega};
        }
        QN_TRY(qn_copy_bytes(sim->exec, pairs->data + (int64_t)first * count, QN_DEVICE, row,
                             QN_HOST, count * (int64_t)sizeof row[0]));
    }
    return QN_OK;
}

/* What a free path is divided by to give one of the compute's values. */
static double path_unit(const cell_grid *grid, int value) {
    if (value >= PATH_KNX) return grid->width[value - PATH_KNX];
    if (value != PATH_KNALL) return 1;
    double edges = 0;
    for (int axis = 0; axis < grid->dimension; axis++) edges += grid->width[axis];
    return edges / grid->dimension;
}

/* The inputs are a density for each species, and then the temperature or NULL. */
static qn_status update_paths(simulation *sim, compute *item) {
    QN_TRY(collider_require_species(sim));
    const int species = sim->gas.species_count;
    if (item->inputs.count != species + 1) {
        return qn_fail(QN_BAD_INPUT, "compute %s needs a number density for each of the %d species",
                       item->id.name, species);
    }
    cell_field work = {0};
    QN_TRY(field_fit(sim, &work, "free paths", species + 2));
    free_paths_args args = {.densities = field_columns(work, 0, species).ro,
                            .path = field_column(work, species),
                            .time = field_column(work, species + 1)};
    for (int index = 0; index < species; index++) {
        qn_const_f64_1d density;
        QN_TRY(input_cells(sim, item, index, &density));
        QN_TRY(qn_view_copy(sim->exec, field_column(work, index), density));
    }
    if (item->inputs.of[species].kind) QN_TRY(input_cells(sim, item, species, &args.temp));
    path_pair_1d pairs;
    QN_TRY(make_path_pairs(sim, &pairs));
    args.pairs = pairs.ro;
    QN_TRY(qn_launch_with(sim->exec, free_paths, local_cells(sim), args));
    for (int column = 0; column < item->columns; column++) {
        const int value = item->wanted[column];
        QN_TRY(qn_launch(sim->exec, blend_column, local_cells(sim),
                         field_column(item->cells, column),
                         value == PATH_TAU ? args.time.ro : args.path.ro, 0,
                         1 / path_unit(&sim->domain.grid, value)));
    }
    qn_view_free(sim->exec, &pairs);
    qn_view_free(sim->exec, &work);
    return item->averages == AVERAGES_MISSING ? qn_view_fill(sim->exec, item->cells, NAN) : QN_OK;
}

static qn_status update_reduce(simulation *sim, compute *item) {
    const int mode = item->wanted[0];
    for (int column = 0; column < item->columns; column++) {
        qn_const_f64_1d values;
        double *result = &item->globals[column];
        QN_TRY(input_cells(sim, item, column, &values));
        if (reference_averages(sim, &item->inputs.of[column]) == AVERAGES_MISSING) {
            *result = NAN;
            continue;
        }
        if (mode == REDUCE_MIN || mode == REDUCE_MAX) {
            const double sign = mode == REDUCE_MIN ? -1 : 1;
            QN_TRY(largest_of_column(sim, values, sign, result));
            *result *= sign;
            continue;
        }
        QN_TRY(total_of_column(sim, values, mode >= REDUCE_SUMSQ, result));
        if (mode == REDUCE_AVE || mode == REDUCE_AVESQ) {
            *result /= (double)qn_box_volume(domain_whole(sim));
        }
    }
    return QN_OK;
}

qn_status compute_update(simulation *sim, compute *item) {
    if (item->version == sim->version) return QN_OK;
    if (item->busy) return qn_fail(QN_BAD_INPUT, "compute %s depends on itself", item->id.name);
    item->busy = true;
    item->averages = AVERAGES_FORMED;
    if (compute_is_per_cell(item)) QN_TRY(field_fit(sim, &item->cells, "compute", item->columns));
    switch (item->kind) {
    case COMPUTE_TEMP: QN_TRY(total_temperature(sim, item->globals)); break;
    case COMPUTE_MOMENTS: QN_TRY(update_moments(sim, item)); break;
    case COMPUTE_PATHS: QN_TRY(update_paths(sim, item)); break;
    case COMPUTE_REDUCE: QN_TRY(update_reduce(sim, item)); break;
    }
    item->busy = false;
    item->version = sim->version;
    return QN_OK;
}

/* ---- Defining ---- */

void arg_cell_group(qn_args *args) {
    (void)qn_arg_choice(args, "group of cells", "all");
}

static qn_status take_wanted(compute *item, qn_args *args, const char *names, int first) {
    do {
        if (item->wanted_count == COMPUTE_VALUE_LIMIT) {
            return qn_args_fail(args, "a compute can have at most %d values", COMPUTE_VALUE_LIMIT);
        }
        item->wanted[item->wanted_count++] = first + qn_arg_choice(args, "compute value", names);
    } while (qn_args_left(args));
    return qn_args_status(args);
}

static qn_status define_moments(simulation *sim, compute *item, qn_args *args, bool thermal) {
    item->kind = COMPUTE_MOMENTS;
    arg_cell_group(args);
    item->mixture = gas_arg_mixture(&sim->gas, args);
    item->groups = sim->gas.mixtures[item->mixture].groups;
    QN_TRY(thermal ? take_wanted(item, args, THERMAL_QUANTITY_NAMES, QUANTITY_THERMAL_TEMP)
                   : take_wanted(item, args, GRID_QUANTITY_NAMES, 0));
    if (item->groups == 0) return qn_args_fail(args, "the compute's mixture has no species");
    item->columns = item->groups * item->wanted_count;
    const double columns = item->columns + (double)item->groups * MOMENTS;
    return qn_require_memory(sim->app, "the compute", 8 * columns * (double)local_cells(sim), 0);
}

static qn_status define_paths(simulation *sim, compute *item, qn_args *args) {
    item->kind = COMPUTE_PATHS;
    QN_TRY(references_take(sim, args, &item->inputs));
    const int densities = item->inputs.count;
    const bool has_temp = strcmp(qn_arg_peek(args, 0), "NULL") != 0;
    QN_TRY(references_take(sim, args, &item->inputs));
    if (densities != sim->gas.species_count || item->inputs.count != densities + 1) {
        return qn_args_fail(args,
                            "compute lambda/grid needs a number density for each of the %d "
                            "species, and one temperature",
                            sim->gas.species_count);
    }
    for (int input = 0; input < densities + has_temp; input++) {
        QN_TRY(reference_require_cells(sim, &item->inputs.of[input]));
    }
    QN_TRY(take_wanted(item, args, PATH_VALUE_NAMES, 0));
    item->columns = item->wanted_count;
    return QN_OK;
}

static qn_status define_reduce(simulation *sim, compute *item, qn_args *args) {
    item->kind = COMPUTE_REDUCE;
    item->wanted[0] = qn_arg_choice(args, "reduce mode", REDUCE_MODE_NAMES);
    do {
        QN_TRY(references_take(sim, args, &item->inputs));
    } while (qn_args_left(args));
    item->columns = item->inputs.count;
    for (int input = 0; input < item->columns; input++) {
        QN_TRY(reference_require_cells(sim, &item->inputs.of[input]));
    }
    return QN_OK;
}

qn_status compute_command(void *state, qn_args *args) {
    simulation *sim = state;
    char name[NAME_SIZE];
    named_arg(args, "compute ID", name);
    enum { TEMP, GRID, THERMAL, LAMBDA, REDUCE };
    const int style = qn_arg_style(args, "compute style", COMPUTE_STYLES);
    QN_TRY(qn_args_status(args));
    if (style != TEMP) QN_TRY(require_grid(sim, args));
    compute *item;
    QN_TRY(named_add(&sim->computes, "compute", name, sizeof *item, (void **)&item));
    item->columns = style == TEMP;
    if (style == GRID || style == THERMAL)
        QN_TRY(define_moments(sim, item, args, style == THERMAL));
    if (style == LAMBDA) QN_TRY(define_paths(sim, item, args));
    if (style == REDUCE) QN_TRY(define_reduce(sim, item, args));
    QN_TRY(qn_args_end(args));
    return allocate("a compute", item->columns, sizeof(double), (void **)&item->globals);
}

static void remove_compute(simulation *sim, compute *item) {
    qn_view_free(sim->exec, &item->cells);
    free(item->globals);
    free(item->inputs.of);
    named_remove(&sim->computes, item);
    sim->version++;
}

qn_status uncompute_command(void *state, qn_args *args) {
    simulation *sim = state;
    compute *item = named_arg_existing(sim->computes, args, "compute");
    if (item) remove_compute(sim, item);
    return qn_args_end(args);
}

void computes_destroy(simulation *sim) {
    while (sim->computes) remove_compute(sim, (compute *)sim->computes);
}
