/* The potentials in a restart file. Every value is checked as it is read. */
#include <stdio.h>

#include "io/io.h"

typedef struct {
    char text[QN_NAME_LIMIT];
} name;

/* A pair style has a group of its own. Potentials that come from files are not kept, as in
 * LAMMPS. */
static name style_path(const char *short_name, const char *rest) {
    name path;
    snprintf(path.text, sizeof path.text, "/%s%s", short_name, rest);
    return path;
}

/* Copies between the potential's coefficients and rows of as many as the style has, and a cutoff.
 */
static void copy_coeffs(md_coeffs *coeffs, qn_f64_2d rows, bool reading) {
    for (int64_t n = 0; n < rows.extent[0]; n++) {
        for (int64_t c = 0; c < rows.extent[1]; c++) {
            double *kept = c + 1 < rows.extent[1] ? &coeffs[n].of[c] : &coeffs[n].cutoff;
            *(reading ? kept : &qn_at(rows, n, c)) = reading ? qn_at(rows, n, c) : *kept;
        }
    }
}

static qn_status write_pairwise(md_pair *pair, const md_pairwise_style *style, qn_file *file) {
    const md_potential *potential = &pair->potential;
    const int64_t types = pair->sys->types;
    const name group = style_path(style->short_name, "");
    qn_file_set_f64(file, group.text, "cutoff", potential->cutoff);
    if (style->of_nuclei) qn_file_set_f64(file, group.text, "inner", potential->inner);
    qn_file_set_i64(file, group.text, "mixing", potential->mixing);
    qn_file_set_i64(file, group.text, "shift", potential->shift);
    qn_file_set_i64(file, group.text, "tail", potential->tail);
    if (potential->coeffs == NULL) return QN_OK;
    qn_f64_2d rows;
    QN_TRY(qn_view_create(pair->sys->exec, &rows, "coefficients", QN_HOST, types * types,
                          style->count + 1));
    copy_coeffs(potential->coeffs, rows, false);
    qn_file_write(file, style_path(style->short_name, "/coefficients").text, QN_F64,
                  QN_DIMS(types, types, style->count + 1), rows.data);
    qn_view_free(pair->sys->exec, &rows);
    return QN_OK;
}

static qn_status read_coeffs(md_pair *pair, const md_pairwise_style *style, const qn_file *file) {
    const int64_t types = pair->sys->types, width = style->count + 1;
    const name path = style_path(style->short_name, "/coefficients");
    if (!qn_file_has(file, path.text)) return QN_OK;
    qn_f64_2d rows;
    QN_TRY(qn_view_create(pair->sys->exec, &rows, "coefficients", QN_HOST, types * types, width));
    QN_TRY(qn_file_read(file, path.text, QN_F64, QN_DIMS(types, types, width), rows.data));
    for (int64_t n = 0; n < qn_view_size(rows); n++) {
        const bool may_be_negative =
            n % width == 0 || (n % width == style->count && rows.data[n] == MD_SWITCHED_OFF);
        if (!isfinite(rows.data[n]) || (rows.data[n] < 0 && !may_be_negative))
            return qn_fail_damaged(file, "pair coefficients");
    }
    QN_TRY(md_set_coeffs(pair, 1, 1, (md_coeffs){0}));
    copy_coeffs(pair->potential.coeffs, rows, true);
    qn_view_free(pair->sys->exec, &rows);
    return QN_OK;
}

static qn_status read_pairwise(md_pair *pair, md_pair_style number, const qn_file *file) {
    md_potential *potential = &pair->potential;
    const md_pairwise_style *style = md_pairwise_style_of(number);
    const name group = style_path(style->short_name, "");
    if (!qn_file_has(file, group.text)) return QN_OK;
    int64_t mixing, shift, tail;
    md_potential_free(pair);
    QN_TRY(qn_file_get_f64(file, group.text, "cutoff", &potential->cutoff));
    QN_TRY(qn_restart_get_count(file, group.text, "mixing", MD_MIX_SIXTHPOWER, &mixing));
    QN_TRY(qn_restart_get_count(file, group.text, "shift", 1, &shift));
    QN_TRY(qn_restart_get_count(file, group.text, "tail", 1, &tail));
    if (!(potential->cutoff >= 0)) return qn_fail_damaged(file, "cutoff");
    if (style->of_nuclei) {
        QN_TRY(qn_file_get_f64(file, group.text, "inner", &potential->inner));
        if (!(potential->inner > 0 && potential->inner <= potential->cutoff))
            return qn_fail_damaged(file, "inner cutoff");
    }
    potential->style = number;
    potential->mixing = (md_mixing)mixing;
    potential->shift = shift;
    potential->tail = tail;
    return read_coeffs(pair, style, file);
}

static qn_status read_model(md_pair *pair, const md_model *model, const qn_file *file) {
    if (!model->read_restart || !qn_file_has(file, style_path(model->short_name, "").text))
        return QN_OK;
    md_potential_free(pair);
    pair->potential.style = MD_STYLE_MODEL;
    pair->potential.model = model;
    return model->read_restart(pair, file);
}

/* A bond type has a row: 1 if it has coefficients, and then those. */
enum { BOND_ROW = 1 + MD_BOND_COEFF_LIMIT };

static void write_bonds(const md_bond_potential *potential, int types, qn_file *file) {
    double rows[MD_TYPE_LIMIT][BOND_ROW];
    qn_file_set_text(file, "/bonds", "style", md_bond_style_name(potential->style));
    qn_file_set(file, "/bonds", "special_lj", QN_F64, QN_DIMS(3), potential->weight);
    qn_file_set(file, "/bonds", "special_coul", QN_F64, QN_DIMS(3), potential->coulomb_weight);
    for (int type = 1; type <= types; type++) {
        rows[type - 1][0] = potential->coeffs[type].given;
        for (int n = 1; n < BOND_ROW; n++) rows[type - 1][n] = potential->coeffs[type].of[n - 1];
    }
    if (types > 0)
        qn_file_write(file, "/bonds/coefficients", QN_F64, QN_DIMS(types, BOND_ROW), rows);
}

static qn_status read_weights(const qn_file *file, const char *attribute, double weight[3]) {
    QN_TRY(qn_file_get(file, "/bonds", attribute, QN_F64, QN_DIMS(3), weight));
    for (int n = 0; n < 3; n++)
        if (!(weight[n] >= 0 && weight[n] <= 1)) return qn_fail_damaged(file, attribute);
    return QN_OK;
}

/* The bounds are those of bond_coeff. */
static bool take_bond_row(md_bond_style style, const double row[BOND_ROW], md_bond_coeffs *coeffs) {
    bool sound = row[0] == 0 || (row[0] == 1 && (style != MD_BOND_FENE || row[2] > 0));
    coeffs->given = row[0] == 1;
    for (int n = 0; n < MD_BOND_COEFF_LIMIT; n++) {
        coeffs->of[n] = row[n + 1];
        sound &= isfinite(coeffs->of[n]) && (n % 2 == 0 || coeffs->of[n] >= 0);
    }
    return sound;
}

static qn_status read_bonds(md_bond_potential *potential, int types, const qn_file *file) {
    double rows[MD_TYPE_LIMIT][BOND_ROW];
    name style;
    QN_TRY(qn_restart_get_name(file, "/bonds", "style", style.text, sizeof style.text));
    const int found = qn_find_choice(style.text, MD_BOND_STYLE_NAMES);
    if (found < 0) return qn_fail_damaged(file, "bond style");
    potential->style = (md_bond_style)found;
    QN_TRY(read_weights(file, "special_lj", potential->weight));
    QN_TRY(read_weights(file, "special_coul", potential->coulomb_weight));
    if (types > 0)
        QN_TRY(qn_file_read(file, "/bonds/coefficients", QN_F64, QN_DIMS(types, BOND_ROW), rows));
    for (int type = 1; type <= types; type++)
        if (!take_bond_row(potential->style, rows[type - 1], &potential->coeffs[type]))
            return qn_fail_damaged(file, "bond coefficients");
    return QN_OK;
}

qn_status md_write_potentials(md_pair *pair, qn_file *file) {
    const md_system *sys = pair->sys;
    const md_model *model = pair->potential.model;
    const md_pairwise_style *style = md_pairwise_style_of(pair->potential.style);
    if (sys->style == MD_BONDED) write_bonds(&pair->bonds.potential, sys->bonds.types, file);
    if (model != NULL && model->write_restart != NULL)
        return qn_comm_agree(sys->comm, model->write_restart(pair, file));
    return style != NULL ? qn_comm_agree(sys->comm, write_pairwise(pair, style, file)) : QN_OK;
}

qn_status md_read_potentials(md_pair *pair, const qn_file *file) {
    static const md_model *const models[] = {MD_MODELS(QN_STYLE_ADDRESS)};
    const md_system *sys = pair->sys;
    if (sys->style == MD_BONDED) QN_TRY(read_bonds(&pair->bonds.potential, sys->bonds.types, file));
    for (md_pair_style style = MD_STYLE_NONE + 1; style < MD_STYLE_EAM; style++)
        QN_TRY(read_pairwise(pair, style, file));
    for (int n = 0; n < QN_COUNT_OF(models); n++) QN_TRY(read_model(pair, models[n], file));
    return QN_OK;
}
