/* Lennard-Jones coefficients: mixing, shift and tail. */
#include <stdlib.h>
#include <string.h>

#include "md.h"

static const double pi = 3.14159265358979323846;

qn_status md_set_lj(md_state *md, int i, int j, md_lj lj) {
    md_potential *potential = &md->potential;
    if (potential->lj == NULL) potential->lj = calloc((size_t)md->types * md->types, sizeof lj);
    if (potential->lj == NULL) return qn_fail(QN_SYSTEM_FAILED, "out of memory for pair_coeff");
    if (lj.cutoff == 0) lj.cutoff = md_given_cutoff(potential->cutoff);
    potential->lj[(i - 1) * md->types + j - 1] = lj;
    return QN_OK;
}

md_lj md_given_lj(const md_state *md, int i, int j) {
    const md_lj *all = md->potential.lj;
    return all == NULL ? (md_lj){0} : all[(i - 1) * md->types + j - 1];
}

static double mix_lengths(md_mixing mixing, double a, double b) {
    if (mixing == MD_MIX_GEOMETRIC) return sqrt(a * b);
    if (mixing == MD_MIX_ARITHMETIC) return 0.5 * (a + b);
    return pow(0.5 * (pow(a, 6) + pow(b, 6)), 1.0 / 6);
}

static md_lj in_force(md_lj given) {
    return (md_lj){given.epsilon, given.sigma, fmax(given.cutoff, 0)};
}

md_lj md_mixed_lj(const md_state *md, int i, int j) {
    const md_lj given = md_given_lj(md, i, j);
    md_lj a = md_given_lj(md, i, i), b = md_given_lj(md, j, j);
    if (given.cutoff != 0 || a.cutoff == 0 || b.cutoff == 0) return in_force(given);
    a = in_force(a);
    b = in_force(b);
    const md_mixing mixing = md->potential.mixing;
    md_lj lj = {sqrt(a.epsilon * b.epsilon), mix_lengths(mixing, a.sigma, b.sigma),
                mix_lengths(mixing, a.cutoff, b.cutoff)};
    if (mixing == MD_MIX_SIXTHPOWER && lj.sigma > 0)
        lj.epsilon *= pow(a.sigma * b.sigma, 3) / pow(lj.sigma, 6);
    return lj;
}

static void find_constants(const md_state *md, md_lj lj, bool shift,
                           double constants[MD_CONSTANTS]) {
    memset(constants, 0, MD_CONSTANTS * sizeof(double));
    if (lj.cutoff == 0) return;
    const double range = lj.cutoff + md->rules.skin, q6 = pow(lj.sigma / lj.cutoff, 6);
    constants[MD_CUT2] = lj.cutoff * lj.cutoff;
    constants[MD_LIST2] = range * range;
    constants[MD_FORCE12] = 48 * lj.epsilon * pow(lj.sigma, 12);
    constants[MD_BALANCE] = constants[MD_FORCE12] != 0 ? 0.5 / pow(lj.sigma, 6) : 0;
    constants[MD_ENERGY12] = 4 * lj.epsilon * pow(lj.sigma, 12);
    constants[MD_ENERGY6] = 4 * lj.epsilon * pow(lj.sigma, 6);
    constants[MD_OFFSET] = shift ? 4 * lj.epsilon * (q6 * q6 - q6) : 0;
}

/* What a uniform fluid beyond the cutoffs would add. */
static qn_status find_tail(md_state *md) {
    double count[MD_TYPE_LIMIT + 1] = {0};
    md_atom_1d atoms;
    QN_TRY(md_atoms_read_all(md, &atoms));
    for (int64_t n = 0; n < atoms.extent[0]; n++) count[atoms.data[n].type]++;
    qn_view_free(md->exec, &atoms);
    qn_comm_reduce(md->comm, QN_OP_SUM, QN_F64, count, md->types + 1);

    for (int i = 1; i <= md->types; i++) {
        for (int j = 1; j <= md->types; j++) {
            const md_lj lj = md_mixed_lj(md, QN_MIN(i, j), QN_MAX(i, j));
            if (lj.cutoff == 0) continue;
            const double q3 = pow(lj.sigma / lj.cutoff, 3), q9 = q3 * q3 * q3;
            const double scale = 8 * pi * count[i] * count[j] * lj.epsilon * pow(lj.sigma, 3);
            md->potential.tail_energy += scale * (q9 / 9 - q3 / 3);
            md->potential.tail_virial += 2 * scale * (2 * q9 / 9 - q3 / 3);
        }
    }
    return QN_OK;
}

qn_status md_load_lj_constants(md_state *md, bool shift) {
    md_field *field = &md->field;
    qn_f64_3d table;
    QN_TRY(qn_view_create(md->exec, &table, "pair constants", QN_HOST, MD_CONSTANTS,
                          field->mixed.extent[1], field->mixed.extent[2]));
    find_constants(md, md_mixed_lj(md, 1, 1), shift, field->alike);
    for (int i = 1; i <= md->types; i++) {
        for (int j = i; j <= md->types; j++) {
            double constants[MD_CONSTANTS];
            find_constants(md, md_mixed_lj(md, i, j), shift, constants);
            for (int c = 0; c < MD_CONSTANTS; c++) {
                qn_at(table, c, i, j) = qn_at(table, c, j, i) = constants[c];
                field->uniform &= constants[c] == field->alike[c];
            }
        }
    }
    QN_TRY(qn_view_copy(md->exec, field->mixed, table));
    qn_view_free(md->exec, &table);
    return QN_OK;
}

qn_status md_prepare_lj(md_state *md) {
    md_potential *potential = &md->potential;
    md_field *field = &md->field;
    for (int i = 1; i <= md->types; i++)
        if (md_given_lj(md, i, i).cutoff == 0)
            return qn_fail(QN_BAD_INPUT, "All pair coeffs are not set; add pair_coeff %d %d", i, i);
    if (potential->shift && potential->tail)
        return qn_fail(QN_BAD_INPUT, "pair_modify cannot have both shift yes and tail yes");

    for (int i = 1; i <= md->types; i++) {
        for (int j = i; j <= md->types; j++) {
            const md_lj lj = md_mixed_lj(md, i, j);
            if (isnan(lj.epsilon))
                return qn_fail(QN_BAD_INPUT,
                               "epsilons of opposite signs do not mix; add pair_coeff %d %d", i, j);
            field->cutoff = fmax(field->cutoff, lj.cutoff);
            if (lj.cutoff > 0) field->bond = fmax(field->bond, fabs(lj.epsilon));
        }
    }
    const int rows = md->types + 1;
    QN_TRY(qn_view_create(md->exec, &field->mixed, "pair constants", QN_DEVICE, MD_CONSTANTS, rows,
                          QN_MAX(rows, 8)));
    field->uniform = true;
    QN_TRY(md_load_lj_constants(md, potential->shift));
    field->kind = field->uniform ? MD_LJ_UNIFORM : MD_LJ_MIXED;

    potential->tail_energy = potential->tail_virial = 0;
    return potential->tail ? find_tail(md) : QN_OK;
}
