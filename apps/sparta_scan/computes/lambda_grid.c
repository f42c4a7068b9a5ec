/* compute lambda/grid: the mean free path and collision time of variable hard spheres in each cell
 * (Bird, 1994, chapter 4), and the Knudsen numbers of the cell's edges. Its inputs are a number
 * density for each species, and then a temperature or NULL. */
#include "gas/sampling.h"
#include "grid/grid.h"

enum { PATH_LAMBDA, PATH_TAU, PATH_KNALL, PATH_KNX, PATH_VALUES = PATH_KNX + 3 };

/* For a pair of species at its reference temperature, and a unit density of the second. */
typedef struct {
    double hits_per_length, hits_per_time;
    double tref, omega;
} path_pair;

QN_DECLARE_VIEWS(path, pair, path_pair);

/* Over local cells. */
typedef struct {
    sp_cell_grid grid;
    qn_const_f64_2d densities; /* a column for each species */
    qn_const_f64_1d temp;      /* may be without data */
    path_const_pair_1d pairs;
    qn_f64_2d values; /* all PATH_VALUES */
} free_paths_args;
QN_DECLARE_KERNEL(free_paths);

QN_KERNEL(free_paths, k, cell) {
    const int64_t species = k->densities.extent[1];
    const double temp = k->temp.data ? qn_at(k->temp, cell) : 0;
    double density = 0, path = 0, time = 0;
    for (int64_t first = 0; first < species; first++) {
        const double own = qn_at(k->densities, cell, first);
        if (!(own > 0)) continue;
        double per_length = 0, per_time = 0;
        for (int64_t second = 0; second < species; second++) {
            const path_pair *pair = &qn_at(k->pairs, first * species + second);
            const double other = qn_at(k->densities, cell, second);
            const double warmth = temp > 0 ? temp / pair->tref : 1;
            const double shrinking = sp_pow(warmth, 0.5 - pair->omega);
            per_length += other * pair->hits_per_length * shrinking;
            per_time += other * pair->hits_per_time * shrinking * sqrt(warmth);
        }
        density += own;
        path += own / per_length;
        time += own / per_time;
    }
    const double endless = 1e20;

    const double lambda = density > 0 ? path / density : endless;
    double edges = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double edge = sp_grid_cell_edge(&k->grid, (int32_t)cell, axis);
        qn_at(k->values, cell, PATH_KNX + axis) = 1 / edge * lambda;
        if (axis < k->grid.dimension) edges += edge;
    }
    qn_at(k->values, cell, PATH_LAMBDA) = lambda;
    qn_at(k->values, cell, PATH_TAU) = density > 0 ? time / density : endless;
    qn_at(k->values, cell, PATH_KNALL) = 1 / (edges / k->grid.dimension) * lambda;
}

#if QN_PASS_HOST
#include "computes/styles.h"

static qn_status make_path_pairs(const sp_gas_collider *model, path_pair_1d *pairs) {
    const sp_particle_store *p = model->particles;
    const int count = p->gas->species_count;
    QN_TRY(qn_view_create(p->exec, pairs, "path pairs", QN_DEVICE, (int64_t)count * count));
    for (int first = 0; first < count; first++) {
        path_pair row[SP_SPECIES_LIMIT];
        for (int second = 0; second < count; second++) {
            const sp_vss_row *vss = &model->rows[first * count + second];
            const double a = p->gas->species[first].mass, b = p->gas->species[second].mass;
            const double area = vss->diameter * vss->diameter;
            row[second] = (path_pair){
                SP_PI * area * sqrt(1 + a / b),
                2 * area * sqrt(2 * SP_PI * SP_BOLTZMANN * vss->tref * (a + b) / (a * b)),
                vss->tref, vss->omega};
        }
        QN_TRY(qn_copy_bytes(p->exec, pairs->data + (int64_t)first * count, QN_DEVICE, row, QN_HOST,
                             count * (int64_t)sizeof row[0]));
    }
    return QN_OK;
}

static qn_status update(qn_context *context, void *self) {
    sp_cell_compute *compute = self;
    qn_source *source = self;
    const sp_grid_domain *domain = context->domain;
    qn_exec *exec = domain->app->exec;
    const int species = context->particles->gas->species_count;
    QN_TRY(sp_collider_require_species(context->collider));
    if (source->inputs.count != species + 1)
        return qn_fail(QN_BAD_INPUT, "compute %s needs a number density for each of the %d species",
                       source->id.name, species);
    sp_cell_field densities;
    free_paths_args args = {.grid = domain->grid};
    QN_TRY(sp_field_create(domain, &densities, "densities", species));
    QN_TRY(sp_field_create(domain, &args.values, "free paths", PATH_VALUES));
    for (int n = 0; n < species; n++) {
        qn_const_f64_1d density;
        QN_TRY(qn_reference_items(context->script, &source->inputs.of[n], &density,
                                  &source->averages));
        QN_TRY(qn_view_copy(exec, sp_field_column(domain, densities, n), density));
    }
    const qn_reference *temp = &source->inputs.of[species];
    if (temp->kind)
        QN_TRY(qn_reference_items(context->script, temp, &args.temp, &source->averages));
    path_pair_1d pairs;
    QN_TRY(make_path_pairs(context->collider, &pairs));
    args.densities = densities.ro;
    args.pairs = pairs.ro;
    QN_TRY(qn_launch_with(exec, free_paths, domain->set.count, args));
    for (int n = 0; n < source->columns; n++)
        QN_TRY(qn_view_copy(exec, sp_field_column(domain, source->values, n),
                            sp_field_column(domain, args.values, compute->wanted[n])));
    qn_view_free(exec, &pairs);
    qn_view_free(exec, &densities);
    qn_view_free(exec, &args.values);
    return source->averages == QN_AVERAGES_MISSING ? qn_view_fill(exec, source->values, NAN)
                                                   : QN_OK;
}

static qn_status define(qn_context *context, void *self, qn_args *args) {
    qn_source *source = self;
    const int species = context->particles->gas->species_count;
    QN_TRY(sp_require_grid(context->domain, args));
    QN_TRY(qn_references_take(context->script, args, &source->inputs));
    const int densities = source->inputs.count;
    const bool has_temp = strcmp(qn_arg_peek(args, 0), "NULL") != 0;
    QN_TRY(qn_references_take(context->script, args, &source->inputs));
    if (densities != species || source->inputs.count != densities + 1)
        return qn_args_fail(args,
                            "compute lambda/grid needs a number density for each of the %d "
                            "species, and one temperature",
                            species);
    for (int n = 0; n < densities + has_temp; n++)
        QN_TRY(qn_reference_require_items(context->script, &source->inputs.of[n], context->cells));
    QN_TRY(sp_arg_values(self, args, "lambda|tau|knall|knx|kny|knz", 0));
    source->scope = context->cells;
    source->columns = ((sp_cell_compute *)self)->wanted_count;
    return QN_OK;
}

const qn_style sp_compute_lambda_grid = {
    .bytes = sizeof(sp_cell_compute), .define = define, .update = update};
#endif
