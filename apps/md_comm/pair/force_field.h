/* The potential as kernels see it, and the force between an atom and a pack of others. */
#ifndef MD_PAIR_FORCE_FIELD_H
#define MD_PAIR_FORCE_FIELD_H

#include "pair/eam_tables.h"
#include "pair/styles.h"

#define MD_STYLE_NUMBER(style, name) MD_STYLE_##style,
typedef enum {
    MD_STYLE_NONE,
    MD_PAIRWISE_STYLES(MD_STYLE_NUMBER) MD_STYLE_EAM,
    MD_STYLE_ALLOY,
    MD_STYLE_FS,
    MD_STYLE_MODEL /* model.h */
} md_pair_style;

typedef struct {
    md_pair_style style; /* MD_STYLE_EAM for all three kinds of file */
    bool mixed;          /* else all types are alike, and ghosts carry none */
    double cutoff;       /* the largest */
    double well_depth;   /* about the energy that holds two atoms together */
    double alike[MD_CONSTANTS];
    qn_f64_3d by_type; /* (constant, type, type) of a pairwise style, in rows of at least 8 */
    md_eam_tables eam;
} md_force_field;

/* Whether a pair's terms cost far more than its distance. */
#define md_is_costly(style) ((style) != MD_STYLE_lj_cut)

/* What a kernel is compiled for. Callers pass constants, so that one case is left. */
typedef struct {
    md_pair_style style;
    bool mixed;
    bool factored; /* fpair comes in units of md_force_unit, which saves a multiplication */
} md_variant;

QN_INLINE double md_force_unit(const md_force_field *field, md_variant variant) {
    const bool has_scale = variant.factored && !variant.mixed && variant.style != MD_STYLE_EAM;
    return has_scale ? field->alike[MD_SCALE] : 1;
}

/* Squares compare as their bits do, which spares a GPU's floating-point units. */
QN_KERNEL_INLINE qn_mask md_within(qn_mask listed, qn_pack r2, qn_pack limit) {
#if QN_PASS_CUDA
    return listed & (qn_bits_of_f64(r2) < qn_bits_of_f64(limit));
#else
    return qn_pack_less_masked(listed, r2, limit);
#endif
}

/* An atom, and a pack of its neighbours. Types are 1 unless mixed, and slopes are for EAM. */
typedef struct {
    int32_t type_i;
    double slope_i;
    qn_pack_index type_j;
    qn_pack slope_j;
    qn_mask listed;
} md_partners;

/* The density that the neighbours give the atom. `eam` may be a copy of the field's tables. */
QN_KERNEL_INLINE qn_pack md_density_at(const md_force_field *field, const md_eam_tables *eam,
                                       const md_partners *of, qn_pack r2) {
    const qn_pack cut2 = qn_pack_of(field->alike[MD_CUT2]);
    const qn_mask near = md_within(of->listed, r2, cut2);
    if (qn_mask_bits(near) == 0) return qn_pack_of(0);
    return qn_pack_keep(near, md_eam_density(eam, of->type_j, qn_pack_index_of(of->type_i),
                                             qn_pack_select(near, r2, cut2)));
}

QN_KERNEL_INLINE md_pair_terms md_eam_pair(const md_partners *of, md_eam_terms parts,
                                           qn_mask near) {
    const qn_pack own_part = qn_pack_fma(qn_pack_of(of->slope_i), parts.from_j, parts.own);
    const md_pair_terms terms = {
        qn_pack_keep(near, qn_pack_fma(of->slope_j, parts.from_i, own_part)),
        qn_pack_keep(near, parts.energy)};
    return terms;
}

QN_KERNEL_INLINE md_pair_terms md_pair_at(const md_force_field *field, const md_eam_tables *eam,
                                          md_variant variant, const md_partners *of, qn_pack r2) {
    const bool by_type = variant.mixed && variant.style != MD_STYLE_EAM;
    qn_pack c[MD_CONSTANTS];
    QN_UNROLL(9)
    for (int n = 0; n < MD_CONSTANTS; n++)
        c[n] = by_type ? qn_pack_gather_row(&qn_at(field->by_type, n, of->type_i, 0),
                                            field->by_type.extent[2], of->type_j)
                       : qn_pack_of(n == MD_SCALE && variant.factored ? 1 : field->alike[n]);
    const qn_mask near = md_within(of->listed, r2, c[MD_CUT2]);
    md_pair_terms terms = {qn_pack_of(0), qn_pack_of(0)};
#define MD_CALL_STYLE(function, name)                                                              \
    if (variant.style == MD_STYLE_##function) terms = md_##function(c, r2, near);
    MD_PAIRWISE_STYLES(MD_CALL_STYLE)
    if (variant.style != MD_STYLE_EAM) {
        terms.energy -= qn_pack_keep(near, c[MD_OFFSET]);
    } else if (qn_mask_bits(near) != 0) {
        const md_eam_terms parts = md_eam(eam, variant.mixed, qn_pack_index_of(of->type_i),
                                          of->type_j, qn_pack_select(near, r2, c[MD_CUT2]));
        terms = md_eam_pair(of, parts, near);
    }
    return terms;
}

/* Finds the slope of one atom's embedding energy, and adds that energy to the tally. */
QN_KERNEL_INLINE double md_embed_atom(const md_eam_tables *eam, int32_t type, double density,
                                      md_tally *tally) {
    const md_spline_point point = md_eam_embed(eam, qn_pack_index_of(type), qn_pack_of(density));
    tally->energy += qn_pack_lane(point.value, 0);
    tally->beyond_table += density > eam->density_limit;
    return qn_pack_lane(point.slope, 0);
}

#endif
