/* The coefficients of pairwise styles: mixing, shift and tail, by LAMMPS's rules. */
#include <string.h>

#include "pair/pair.h"

#define STYLE_ADDRESS(style, name) &md_##style##_style,
#define STYLE_NAME(style, name) name,

const md_pairwise_style *md_pairwise_style_of(md_pair_style style) {
    static const md_pairwise_style *const styles[] = {NULL, MD_PAIRWISE_STYLES(STYLE_ADDRESS)};
    return style < MD_STYLE_EAM ? styles[style] : NULL;
}

const char *md_pairwise_name(md_pair_style style) {
    static const char *const names[] = {"", MD_PAIRWISE_STYLES(STYLE_NAME)};
    return names[style];
}

double md_arg_cutoff(qn_args *args) {
    return qn_arg_real_in(args, "cutoff", 0, 1e30);
}

md_coeffs md_arg_coeffs(const md_pairwise_style *style, qn_args *args) {
    md_coeffs coeffs = {
        .of = {(style->of_nuclei ? qn_arg_nonnegative : qn_arg_real)(args, style->coeffs[0])}};
    for (int n = 1; n < style->count; n++)
        coeffs.of[n] = qn_arg_nonnegative(args, style->coeffs[n]);
    if (qn_args_left(args) && !style->of_nuclei)
        coeffs.cutoff = md_given_cutoff(md_arg_cutoff(args));
    return coeffs;
}

qn_status md_set_coeffs(md_pair *pair, int i, int j, md_coeffs coeffs) {
    md_potential *potential = &pair->potential;
    const int64_t types = pair->sys->types;
    if (md_pairwise_style_of(potential->style)->of_nuclei && i == j && coeffs.of[0] != coeffs.of[1])
        return qn_fail(QN_BAD_INPUT, "type %d cannot have two atomic numbers", i);
    if (potential->coeffs == NULL)
        QN_TRY(qn_calloc("pair_coeff", types * types, sizeof coeffs, &potential->coeffs));
    if (coeffs.cutoff == 0) coeffs.cutoff = md_given_cutoff(potential->cutoff);
    potential->coeffs[(i - 1) * types + j - 1] = coeffs;
    return QN_OK;
}

md_coeffs md_given_coeffs(const md_pair *pair, int i, int j) {
    const md_coeffs *all = pair->potential.coeffs;
    return all == NULL ? (md_coeffs){0} : all[(i - 1) * pair->sys->types + j - 1];
}

static double mix_lengths(md_mixing mixing, double a, double b) {
    if (mixing == MD_MIX_GEOMETRIC) return sqrt(a * b);
    if (mixing == MD_MIX_ARITHMETIC) return 0.5 * (a + b);
    return pow(0.5 * (pow(a, 6) + pow(b, 6)), 1.0 / 6);
}

md_coeffs md_mixed_coeffs(const md_pair *pair, int i, int j) {
    md_coeffs given = md_given_coeffs(pair, i, j);
    const md_coeffs a = md_given_coeffs(pair, i, i), b = md_given_coeffs(pair, j, j);
    const md_mixing mixing = pair->potential.mixing;
    if (given.cutoff != 0) {
        given.cutoff = fmax(given.cutoff, 0);
        return given;
    }
    if (md_pairwise_style_of(pair->potential.style)->of_nuclei)
        return (md_coeffs){{a.of[0], b.of[0]}, a.cutoff};
    md_coeffs mixed = {.of = {sqrt(a.of[0] * b.of[0]), mix_lengths(mixing, a.of[1], b.of[1])},
                       .cutoff = mix_lengths(mixing, fmax(a.cutoff, 0), fmax(b.cutoff, 0))};
    if (mixing == MD_MIX_SIXTHPOWER && mixed.of[1] > 0)
        mixed.of[0] *= pow(a.of[1] * b.of[1], 3) / pow(mixed.of[1], 6);
    return mixed;
}

qn_status md_fail_unset(int i, int j) {
    return qn_fail(QN_BAD_INPUT, "All pair coeffs are not set; add pair_coeff %d %d", i, j);
}

qn_status md_require_coeffs(const md_pair *pair) {
    const md_pairwise_style *style = md_pairwise_style_of(pair->potential.style);
    const int types = pair->sys->types;
    for (int i = 1; i <= types; i++)
        for (int j = i; j <= (style && style->mixes ? i : types); j++)
            if (md_given_coeffs(pair, i, j).cutoff == 0) return md_fail_unset(i, j);
    return QN_OK;
}

static void find_constants(const md_pair *pair, int i, int j, bool shift, double c[MD_CONSTANTS]) {
    const md_coeffs coeffs = md_mixed_coeffs(pair, i, j);
    const double range = coeffs.cutoff + pair->lists->rules.skin;
    md_force_field uncut = {.alike[MD_CUT2] = INFINITY};
    memset(c, 0, sizeof uncut.alike);
    if (coeffs.cutoff == 0) return;
    static const double coulomb[] = {
        [MD_UNITS_LJ] = 1, [MD_UNITS_METAL] = 14.399645, [MD_UNITS_REAL] = 332.06371};
    const md_pair_setting setting = {coeffs, pair->potential.inner,
                                     coulomb[pair->sys->units.style]};
    const md_pairwise_style *style = md_pairwise_style_of(pair->potential.style);
    style->constants(&setting, uncut.alike);
    memcpy(c, uncut.alike, sizeof uncut.alike);
    c[MD_CUT2] = coeffs.cutoff * coeffs.cutoff;
    c[MD_LIST2] = range * range;
    const md_partners any = {.listed = qn_pack_first(1)};
    const md_variant variant = {.style = pair->potential.style};
    if (shift && !style->of_nuclei)
        c[MD_OFFSET] = md_pair_at(&uncut, NULL, variant, &any, qn_pack_of(c[MD_CUT2])).energy[0];
}

qn_status md_load_constants(md_pair *pair, bool shift) {
    qn_exec *exec = pair->sys->exec;
    md_force_field *field = &pair->field;
    qn_f64_3d table;
    QN_TRY(qn_view_create(exec, &table, "pair constants", QN_HOST, MD_CONSTANTS,
                          field->by_type.extent[1], field->by_type.extent[2]));
    find_constants(pair, 1, 1, shift, field->alike);
    for (int i = 1; i <= pair->sys->types; i++) {
        for (int j = i; j <= pair->sys->types; j++) {
            double constants[MD_CONSTANTS];
            find_constants(pair, i, j, shift, constants);
            for (int c = 0; c < MD_CONSTANTS; c++) {
                qn_at(table, c, i, j) = qn_at(table, c, j, i) = constants[c];
                field->mixed |= constants[c] != field->alike[c];
            }
        }
    }
    QN_TRY(qn_view_copy(exec, field->by_type, table));
    qn_view_free(exec, &table);
    return QN_OK;
}

/* What a uniform fluid beyond the cutoffs would add. */
static qn_status find_tail(md_pair *pair, const md_pairwise_style *style) {
    md_system *sys = pair->sys;
    double count[MD_TYPE_LIMIT + 1] = {0};
    qn_records atoms;
    QN_TRY(md_mirror_atoms(sys, &atoms));
    for (int64_t n = 0; n < atoms.extent[0]; n++) count[md_atom_at(atoms, n)->type]++;
    qn_view_free(sys->exec, &atoms);
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, count, sys->types + 1);

    for (int i = 1; i <= sys->types; i++) {
        for (int j = 1; j <= sys->types; j++) {
            const md_coeffs coeffs = md_mixed_coeffs(pair, QN_MIN(i, j), QN_MAX(i, j));
            double energy = 0, virial = 0;
            if (coeffs.cutoff > 0) style->tail(coeffs.of, coeffs.cutoff, &energy, &virial);
            pair->potential.tail_energy += 2 * M_PI * count[i] * count[j] * energy;
            pair->potential.tail_virial += 2 * M_PI * count[i] * count[j] * virial;
        }
    }
    return QN_OK;
}

qn_status md_prepare_pairwise(md_pair *pair) {
    md_potential *potential = &pair->potential;
    md_force_field *field = &pair->field;
    const md_pairwise_style *style = md_pairwise_style_of(potential->style);
    const int types = pair->sys->types;
    QN_TRY(md_require_coeffs(pair));
    if (potential->shift && potential->tail)
        return qn_fail(QN_BAD_INPUT, "pair_modify cannot have both shift yes and tail yes");

    for (int i = 1; i <= types; i++) {
        for (int j = i; j <= types; j++) {
            const md_coeffs coeffs = md_mixed_coeffs(pair, i, j);
            if (isnan(coeffs.of[0]))
                return qn_fail(QN_BAD_INPUT,
                               "epsilons of opposite signs do not mix; add pair_coeff %d %d", i, j);
            field->cutoff = fmax(field->cutoff, coeffs.cutoff);
            if (coeffs.cutoff > 0 && !style->of_nuclei)
                field->well_depth = fmax(field->well_depth, fabs(coeffs.of[0]));
        }
    }
    QN_TRY(qn_view_create(pair->sys->exec, &field->by_type, "pair constants", QN_DEVICE,
                          MD_CONSTANTS, types + 1, QN_MAX(types + 1, QN_MAX_PACK)));
    QN_TRY(md_load_constants(pair, potential->shift));
    potential->tail_energy = potential->tail_virial = 0;
    return potential->tail && style->tail ? find_tail(pair, style) : QN_OK;
}
