/* EAM files become splines, on the grid and by the rules that LAMMPS uses. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pair/pair.h"

static const double hartree_bohr = 27.2 * 0.529; /* as funcfl files assume it */
static const double kcal_per_mol_an_ev = 23.060549;

/* Looks for the name, without its folder, in each folder that LAMMPS_POTENTIALS lists. */
static bool is_on_shelf(const char *name, char path[QN_PATH_LIMIT]) {
    const char *slash = strrchr(name, '/'), *folders = getenv("LAMMPS_POTENTIALS");
    while (folders != NULL && *folders != '\0') {
        const int length = (int)strcspn(folders, ":");
        const int needed =
            snprintf(path, QN_PATH_LIMIT, "%.*s/%s", length, folders, slash ? slash + 1 : name);
        if (length > 0 && needed < QN_PATH_LIMIT && access(path, F_OK) == 0) return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

/* Only rank 0 reads files, and only its environment counts. */
qn_status md_find_potential_file(md_pair *pair, const char *name, char path[QN_PATH_LIMIT]) {
    memset(path, 0, QN_PATH_LIMIT);
    if (qn_deck_locate(pair->sys->app->deck, name, path)) return QN_OK;
    if (!qn_comm_any(pair->sys->comm, pair->sys->app->rank == 0 && is_on_shelf(name, path)))
        return qn_fail(QN_BAD_INPUT,
                       "cannot find the file '%.500s' in the working directory, beside the deck, "
                       "or in LAMMPS_POTENTIALS",
                       name);
    qn_comm_broadcast(pair->sys->comm, 0, path, QN_PATH_LIMIT);
    return QN_OK;
}

qn_status md_fail_units(const md_pair *pair, const char *name, const char *units) {
    return qn_fail(QN_BAD_INPUT, "%s is in %s units and the deck in %s; use `units %s`", name,
                   units, pair->sys->units.name, units);
}

double md_electronvolt(const md_pair *pair) {
    return pair->sys->units.style == MD_UNITS_REAL ? kcal_per_mol_an_ev : 1;
}

static void scale(double *values, int count, double factor) {
    for (int n = 0; n < count; n++) values[n] *= factor;
}

/* Metal and real units differ only in energy, as far as a potential goes. */
static qn_status convert_units(md_pair *pair, md_eam_file *file, const char *name) {
    if (file->units[0] == '\0' || strcmp(file->units, pair->sys->units.name) == 0) return QN_OK;
    if (qn_find_choice(file->units, "metal|real") < 0 || pair->sys->units.style == MD_UNITS_LJ)
        return md_fail_units(pair, name, file->units);
    qn_warn(pair->sys->app, "Converting the potential in %s from %s units to %s units", name,
            file->units, pair->sys->units.name);
    const double factor =
        pair->sys->units.style == MD_UNITS_REAL ? kcal_per_mol_an_ev : 1 / kcal_per_mol_an_ev;
    const bool charges = pair->potential.style == MD_STYLE_EAM;
    for (int i = 0; i < file->elements; i++) {
        scale(file->element[i].embedding, file->rho_points, factor);
        for (int j = 0; j <= i; j++)
            scale(file->element[i].pair[j], file->r_points, charges ? sqrt(factor) : factor);
    }
    return QN_OK;
}

qn_status md_load_eam_file(md_pair *pair, const char *name) {
    md_potential *potential = &pair->potential;
    char path[QN_PATH_LIMIT];
    QN_TRY(md_find_potential_file(pair, name, path));
    md_eam_file *files = realloc(potential->files, (potential->file_count + 1) * sizeof *files);
    if (files == NULL) return qn_fail(QN_SYSTEM_FAILED, "out of memory for %s", name);
    potential->files = files;
    md_eam_file *file = memset(&files[potential->file_count++], 0, sizeof *files);
    QN_TRY(qn_deck_read(pair->sys->app->deck, path,
                        potential->style == MD_STYLE_EAM     ? md_read_funcfl
                        : potential->style == MD_STYLE_ALLOY ? md_read_setfl
                                                             : md_read_finnis_sinclair,
                        file));
    return convert_units(pair, file, name);
}

void md_set_element(md_pair *pair, int type, int element) {
    md_potential *potential = &pair->potential;
    potential->source[type].file = element < 0 ? 0 : potential->file_count;
    potential->source[type].element = element;
    if (element >= 0)
        pair->sys->mass[type] = potential->files[potential->file_count - 1].element[element].mass;
}

/* NULL for a type that the potential leaves out, whose functions are zero. */
static const md_eam_file *file_of(const md_pair *pair, int type) {
    const int file = pair->potential.source[type].file;
    return file == 0 ? NULL : &pair->potential.files[file - 1];
}

static const md_element *element_of(const md_pair *pair, int type) {
    return &file_of(pair, type)->element[pair->potential.source[type].element];
}

/* Equally spaced points from zero. */
typedef struct {
    int points;
    double step;
} axis;

/* Four-point Lagrange interpolation. */
static double interpolate(const double *f, axis from, double x) {
    const double place = x / from.step;
    const int k = (int)fmax(fmin(place, from.points - 3), 1);
    const double p = fmin(place - k, 2);
    return -p * (p - 1) * (p - 2) / 6 * f[k - 1] + (p * p - 1) * (p - 2) / 2 * f[k] -
           p * (p + 1) * (p - 2) / 2 * f[k + 1] + p * (p * p - 1) / 6 * f[k + 2];
}

typedef enum { EMBEDDING, DENSITY, PAIR } function_kind;

/* Point `k` of a function of types i and j, as eam_tables.h has them. funcfl files are resampled.
 */
static double sample(const md_pair *pair, function_kind kind, int i, int j, axis to, int k) {
    const md_element *a = element_of(pair, i), *b = element_of(pair, j);
    if (pair->potential.style != MD_STYLE_EAM) {
        const int first = pair->potential.source[i].element,
                  second = pair->potential.source[j].element;
        if (kind == PAIR) return first >= second ? a->pair[second][k] : b->pair[first][k];
        if (kind == EMBEDDING) return a->embedding[k];
        return a->density[pair->potential.style == MD_STYLE_FS ? second : 0][k];
    }
    const md_eam_file *file = file_of(pair, i), *other = file_of(pair, j);
    const axis r = {file->r_points, file->r_step};
    const double x = k * to.step;
    if (kind == DENSITY) return interpolate(a->density[0], r, x);
    if (kind == EMBEDDING)
        return interpolate(a->embedding, (axis){file->rho_points, file->rho_step}, x);
    return hartree_bohr * (interpolate(a->pair[0], r, x) *
                           interpolate(b->pair[0], (axis){other->r_points, other->r_step}, x));
}

/* The slope per step at point k. */
static double slope_at(const double *f, int points, int k) {
    if (k == 0) return f[1] - f[0];
    if (k == points - 1) return f[k] - f[k - 1];
    if (k == 1 || k == points - 2) return 0.5 * (f[k + 1] - f[k - 1]);
    return ((f[k - 2] - f[k + 2]) + 8 * (f[k + 1] - f[k - 1])) / 12;
}

static void fit_hermite_cubics(const double *f, int points, double (*cubic)[4]) {
    for (int k = 0; k + 1 < points; k++) {
        const double left = slope_at(f, points, k), right = slope_at(f, points, k + 1);
        const double rise = f[k + 1] - f[k];
        cubic[k][0] = f[k];
        cubic[k][1] = left;
        cubic[k][2] = 3 * rise - 2 * left - right;
        cubic[k][3] = left + right - 2 * rise;
    }
}

/* The embedding energy has a function of zeros first, for holes. */
static qn_status make_splines(md_pair *pair, function_kind kind, axis on, md_splines *splines) {
    const bool of_two = kind == PAIR || (kind == DENSITY && pair->field.eam.density_stride > 0);
    const int first = kind == EMBEDDING,
              functions = pair->sys->types * (of_two ? pair->sys->types : 1) + first;
    const double bytes = 4.0 * sizeof(double) * functions * on.points;
    QN_TRY(qn_require_memory(pair->sys->app, "storing the EAM tables", bytes, bytes));
    if (bytes / sizeof(double) > INT32_MAX)
        return qn_fail(QN_BAD_INPUT, "EAM tables for %d types would exceed 16 GiB",
                       pair->sys->types);

    qn_f64_1d values;
    qn_f64_3d cubic, *copy = &pair->splines[kind];
    QN_TRY(qn_view_create(pair->sys->exec, &values, "EAM values", QN_HOST, on.points));
    QN_TRY(qn_view_create(pair->sys->exec, &cubic, "EAM splines", QN_HOST, functions, on.points - 1,
                          4));
    for (int function = first; function < functions; function++) {
        const int i = (function - first) % pair->sys->types + 1,
                  j = (function - first) / pair->sys->types + 1;
        if (file_of(pair, i) == NULL || (of_two && file_of(pair, j) == NULL)) continue;
        for (int k = 0; k < on.points; k++)
            values.data[k] = sample(pair, kind, i, of_two ? j : i, on, k);
        fit_hermite_cubics(values.data, on.points, (double(*)[4]) & qn_at(cubic, function, 0, 0));
    }
    QN_TRY(qn_view_create(pair->sys->exec, copy, "EAM splines", QN_UNINITIALIZED, functions,
                          on.points - 1, 4));
    QN_TRY(qn_view_copy(pair->sys->exec, *copy, cubic));
    *splines = (md_splines){.cubic = copy->data,
                            .functions = functions,
                            .intervals = on.points - 1,
                            .per_step = 1 / on.step};
    qn_view_free(pair->sys->exec, &cubic);
    qn_view_free(pair->sys->exec, &values);
    return QN_OK;
}

qn_status md_prepare_eam(md_pair *pair) {
    md_force_field *field = &pair->field;
    md_eam_tables *eam = &field->eam;
    axis r = {0}, rho = {0};
    double r_limit = 0;
    for (int type = 1; type <= pair->sys->types; type++) {
        const md_eam_file *file = file_of(pair, type);
        if (file == NULL && pair->is_part) continue;
        if (file == NULL)
            return qn_fail(QN_BAD_INPUT,
                           "All pair coeffs are not set; type %d has no potential file", type);
        r.step = fmax(r.step, file->r_step);
        rho.step = fmax(rho.step, file->rho_step);
        r_limit = fmax(r_limit, (file->r_points - 1) * file->r_step);
        eam->density_limit = fmax(eam->density_limit, (file->rho_points - 1) * file->rho_step);
        field->cutoff = fmax(field->cutoff, file->cutoff);
    }

    /* funcfl files share the coarsest step and the longest range, less its last point. */
    const int last_point = pair->potential.style != MD_STYLE_EAM;
    r.points = (int)lround(r_limit / r.step) + last_point;
    rho.points = (int)lround(eam->density_limit / rho.step) + last_point;

    const double range = field->cutoff + pair->lists->rules.skin;
    eam->types = pair->sys->types;
    field->well_depth = md_electronvolt(pair);
    field->mixed = pair->sys->types > 1;
    eam->density_stride = pair->potential.style == MD_STYLE_FS ? pair->sys->types : 0;
    pair->potential.warned_beyond_table = false;
    field->alike[MD_CUT2] = field->cutoff * field->cutoff;
    field->alike[MD_LIST2] = range * range;
    QN_TRY(make_splines(pair, PAIR, r, &eam->pair));
    QN_TRY(make_splines(pair, DENSITY, r, &eam->density));
    return make_splines(pair, EMBEDDING, rho, &eam->embedding);
}

void md_warn_beyond_table(md_pair *pair, const md_tally *tally) {
    if (tally->beyond_table == 0 || pair->potential.warned_beyond_table) return;
    pair->potential.warned_beyond_table = true;
    qn_warn(pair->sys->app,
            "A per-atom density exceeded rhomax (%g), where the EAM embedding table ends; the "
            "energy is extrapolated linearly",
            pair->field.eam.density_limit);
}
