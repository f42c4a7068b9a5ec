/* EAM files become splines, on the grid and by the rules that LAMMPS uses. */
#include <stdlib.h>
#include <string.h>

#include "md.h"

static const double hartree_bohr = 27.2 * 0.529; /* as funcfl files assume it */

qn_status md_load_eam_file(md_state *md, const char *name) {
    md_potential *potential = &md->potential;
    md_eam_file *files = realloc(potential->files, (potential->file_count + 1) * sizeof *files);
    if (files == NULL) return qn_fail(QN_SYSTEM_FAILED, "out of memory for %s", name);
    potential->files = files;
    md_eam_file *file = memset(&files[potential->file_count++], 0, sizeof *files);
    QN_TRY(qn_deck_read(md->app->deck, name,
                        potential->style == MD_STYLE_EAM ? md_read_funcfl : md_read_setfl, file));
    if (file->units[0] != '\0' && strcmp(file->units, md->units.name) != 0)
        return qn_fail(QN_BAD_INPUT, "%s is in %s units and the deck in %s; use `units %s`", name,
                       file->units, md->units.name, file->units);
    return QN_OK;
}

void md_set_element(md_state *md, int type, int element) {
    md_potential *potential = &md->potential;
    potential->source[type].file = potential->file_count;
    potential->source[type].element = element;
    md->mass[type] = potential->files[potential->file_count - 1].element[element].mass;
}

static const md_eam_file *file_of(const md_state *md, int type) {
    return &md->potential.files[md->potential.source[type].file - 1];
}

static const md_element *element_of(const md_state *md, int type) {
    return &file_of(md, type)->element[md->potential.source[type].element];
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

/* Point `k` of a function of type i, or of types i and j. funcfl files are resampled. */
static double sample(const md_state *md, function_kind kind, int i, int j, axis to, int k) {
    const md_element *a = element_of(md, i), *b = element_of(md, j);
    if (md->potential.style == MD_STYLE_ALLOY) {
        const int first = md->potential.source[i].element, second = md->potential.source[j].element;
        if (kind == PAIR) return first >= second ? a->pair[second][k] : b->pair[first][k];
        return kind == EMBEDDING ? a->embedding[k] : a->density[k];
    }
    const md_eam_file *file = file_of(md, i), *other = file_of(md, j);
    const axis r = {file->r_points, file->r_step};
    const double x = k * to.step;
    if (kind == DENSITY) return interpolate(a->density, r, x);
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

static qn_status make_splines(md_state *md, function_kind kind, axis on, md_splines *splines) {
    const int partners = kind == PAIR ? md->types : 1, functions = md->types * partners + 1;
    const double bytes = 4.0 * sizeof(double) * functions * on.points;
    QN_TRY(qn_require_memory(md->app, "storing the EAM tables", bytes, bytes));
    if (bytes / sizeof(double) > INT32_MAX)
        return qn_fail(QN_BAD_INPUT, "EAM tables for %d types would exceed 16 GiB", md->types);

    qn_f64_1d values;
    qn_f64_3d cubic;
    QN_TRY(qn_view_create(md->exec, &values, "EAM values", QN_HOST, on.points));
    QN_TRY(qn_view_create(md->exec, &cubic, "EAM splines", QN_HOST, functions, on.points - 1, 4));
    for (int function = 1; function < functions; function++) {
        const int i = (function - 1) / partners + 1, j = (function - 1) % partners + 1;
        for (int k = 0; k < on.points; k++) values.data[k] = sample(md, kind, i, j, on, k);
        fit_hermite_cubics(values.data, on.points, (double(*)[4]) & qn_at(cubic, function, 0, 0));
    }
    splines->per_step = 1 / on.step;
    splines->last = on.points - 2;
    QN_TRY(qn_view_create(md->exec, &splines->cubic, "EAM splines", QN_DEVICE | QN_UNINITIALIZED,
                          functions, on.points - 1, 4));
    QN_TRY(qn_view_copy(md->exec, splines->cubic, cubic));
    qn_view_free(md->exec, &cubic);
    qn_view_free(md->exec, &values);
    return QN_OK;
}

qn_status md_prepare_eam(md_state *md) {
    md_field *field = &md->field;
    axis r = {0}, rho = {0};
    double r_limit = 0;
    for (int type = 1; type <= md->types; type++) {
        if (md->potential.source[type].file == 0)
            return qn_fail(QN_BAD_INPUT,
                           "All pair coeffs are not set; type %d has no potential file", type);
        const md_eam_file *file = file_of(md, type);
        r.step = fmax(r.step, file->r_step);
        rho.step = fmax(rho.step, file->rho_step);
        r_limit = fmax(r_limit, (file->r_points - 1) * file->r_step);
        field->density_limit = fmax(field->density_limit, (file->rho_points - 1) * file->rho_step);
        field->cutoff = fmax(field->cutoff, file->cutoff);
    }

    /* funcfl files share the coarsest step and the longest range, less its last point. */
    const int last_point = md->potential.style == MD_STYLE_ALLOY;
    r.points = (int)lround(r_limit / r.step) + last_point;
    rho.points = (int)lround(field->density_limit / rho.step) + last_point;

    const double range = field->cutoff + md->rules.skin;
    field->kind = MD_EAM;
    field->uniform = md->types == 1;
    field->alike[MD_CUT2] = field->cutoff * field->cutoff;
    field->alike[MD_LIST2] = range * range;
    QN_TRY(make_splines(md, PAIR, r, &field->pair));
    QN_TRY(make_splines(md, DENSITY, r, &field->density));
    return make_splines(md, EMBEDDING, rho, &field->embedding);
}
