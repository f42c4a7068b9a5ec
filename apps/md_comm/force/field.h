/* The potential as kernels see it, and the force between two atoms. */
#ifndef MD_FIELD_H
#define MD_FIELD_H

#include "common.h"

/* The Lennard-Jones constants of a pair of types, whose push is FORCE12 (r^-6 - BALANCE) r^-8. EAM
 * has the first two. */
enum {
    MD_CUT2,
    MD_LIST2,
    MD_FORCE12,
    MD_BALANCE,
    MD_ENERGY12,
    MD_ENERGY6,
    MD_OFFSET,
    MD_CONSTANTS
};

/* Cubics c0 + c1 t + c2 t^2 + c3 t^3 over equal intervals from zero, in each of which t runs from
 * 0 to 1. Beyond the last interval t stays at 1. */
typedef struct {
    qn_f64_3d cubic; /* (function, interval, coefficient) */
    double per_step, last;
} md_splines;

typedef enum { MD_LJ_UNIFORM, MD_LJ_MIXED, MD_EAM } md_field_kind;

typedef struct {
    md_field_kind kind;
    bool uniform; /* all types are alike, so ghosts carry none and kernels take each as type 1 */
    int types;
    double cutoff;              /* the largest */
    double bond;                /* about the energy that holds two atoms together */
    double alike[MD_CONSTANTS]; /* unless the kind is MD_LJ_MIXED */
    qn_f64_3d mixed;            /* (constant, type, type), in rows of at least 8 */

    /* EAM: what an atom adds to another's density, by md_density_function; its energy in a density,
     * by type; and r times the energy of a pair, by md_pair_function. Holes have function 0, which
     * is zero. */
    md_splines density, embedding, pair;
    int density_stride;   /* 0 unless a density also depends on the type that receives it */
    double density_limit; /* beyond which the embedding energy is linear */
} md_field;

/* Sums over pairs: the energy, and the virial's xx, yy, zz, xy, xz and yz. */
typedef struct {
    double energy, virial[6];
    double beyond_table; /* EAM: atoms whose density is above the limit */
} md_tally;

QN_DECLARE_VIEWS(md, tally, md_tally);

QN_INLINE void md_tally_init(md_tally *tally) {
    tally->energy = tally->beyond_table = 0;
    for (int n = 0; n < 6; n++) tally->virial[n] = 0;
}

QN_INLINE void md_tally_join(md_tally *tally, const md_tally *other) {
    tally->energy += other->energy;
    tally->beyond_table += other->beyond_table;
    for (int n = 0; n < 6; n++) tally->virial[n] += other->virial[n];
}

/* Adds a pair at separation d, whose force is `push` times d. */
QN_INLINE void md_tally_add(md_tally *tally, double energy, double push, const double d[3]) {
    tally->energy += energy;
    for (int axis = 0; axis < 3; axis++) tally->virial[axis] += push * d[axis] * d[axis];
    tally->virial[3] += push * d[0] * d[1];
    tally->virial[4] += push * d[0] * d[2];
    tally->virial[5] += push * d[1] * d[2];
}

QN_INLINE int md_pair_function(const md_field *field, int type_i, int type_j) {
    return (type_i - 1) * field->types + type_j;
}

QN_INLINE int md_density_function(const md_field *field, int from_type, int at_type) {
    return (at_type - 1) * field->density_stride + from_type;
}

typedef struct {
    double value, slope;
} md_point;

QN_KERNEL_INLINE md_point md_spline_at(const md_splines *splines, int function, double x) {
    const double place = x * splines->per_step;
    const int interval = (int)(place > 0 ? QN_MIN(place, splines->last) : 0);
    const double t = QN_MIN(place - interval, 1.0);
    const double c0 = qn_fetch(splines->cubic, function, interval, 0);
    const double c1 = qn_fetch(splines->cubic, function, interval, 1);
    const double c2 = qn_fetch(splines->cubic, function, interval, 2);
    const double c3 = qn_fetch(splines->cubic, function, interval, 3);
    const md_point point = {((c3 * t + c2) * t + c1) * t + c0,
                            ((3 * c3 * t + 2 * c2) * t + c1) * splines->per_step};
    return point;
}

QN_KERNEL_INLINE md_point md_density_at(const md_field *field, int from_type, int at_type,
                                        double r) {
    return md_spline_at(&field->density, md_density_function(field, from_type, at_type), r);
}

QN_KERNEL_INLINE md_point md_embed(const md_field *field, int type, double density) {
    md_point point = md_spline_at(&field->embedding, type, density);
    if (density > field->density_limit)
        point.value += point.slope * (density - field->density_limit);
    return point;
}

QN_KERNEL_INLINE double md_constant(const md_field *field, md_field_kind kind, int constant,
                                    int type_i, int type_j) {
    return kind == MD_LJ_MIXED ? qn_fetch(field->mixed, constant, type_i, type_j)
                               : field->alike[constant];
}

/* An atom as the other of a pair sees it. `slope` is that of its embedding energy. */
typedef struct {
    int type;
    double slope;
} md_partner;

/* The force on i is `push` times its offset from j. */
typedef struct {
    double push, energy;
} md_pair;

/* `kind` is the field's: callers pass a constant, to compile one case only. */
QN_KERNEL_INLINE md_pair md_pair_at(const md_field *field, md_field_kind kind, md_partner i,
                                    md_partner j, double r2) {
    const bool near = r2 < md_constant(field, kind, MD_CUT2, i.type, j.type);
    md_pair pair = {0, 0};
    if (kind != MD_EAM) {
        const double reciprocal = 1 / r2, s2 = near ? reciprocal : 0, s6 = s2 * s2 * s2;
        pair.push = md_constant(field, kind, MD_FORCE12, i.type, j.type) * s2 * s6 *
                    (s6 - md_constant(field, kind, MD_BALANCE, i.type, j.type));
        pair.energy = s6 * (md_constant(field, kind, MD_ENERGY12, i.type, j.type) * s6 -
                            md_constant(field, kind, MD_ENERGY6, i.type, j.type)) -
                      (near ? md_constant(field, kind, MD_OFFSET, i.type, j.type) : 0);
    } else if (near) {
        const double r = sqrt(r2), per_r = 1 / r;
        const double from_j = md_density_at(field, j.type, i.type, r).slope;
        const double from_i =
            i.type == j.type ? from_j : md_density_at(field, i.type, j.type, r).slope;
        const md_point z = md_spline_at(&field->pair, md_pair_function(field, i.type, j.type), r);
        pair.energy = z.value * per_r;
        pair.push =
            -(i.slope * from_j + j.slope * from_i + (z.slope - pair.energy) * per_r) * per_r;
    }
    return pair;
}

#endif
