/* The embedded-atom method (Daw and Baskes, 1984). An atom's energy is F(rho) plus half a pair
 * energy with each neighbour, where rho is the sum of the neighbours' densities at it. So forces
 * take two passes: the first finds each atom's slope F'(rho), and the second the pairs' terms. All
 * three functions are splines. */
#ifndef MD_PAIR_EAM_TABLES_H
#define MD_PAIR_EAM_TABLES_H

#include "pair/pairwise.h"

/* Cubics c0 + c1 t + c2 t^2 + c3 t^3 over equal intervals from zero, in each of which t runs from
 * 0 to 1. Beyond the last interval t stays at 1. */
typedef struct {
    const double *cubic; /* (function, interval, coefficient) */
    int32_t functions, intervals;
    double per_step;
} md_splines;

/* The functions of `density` and `pair` are for an atom of one type at one of another. The
 * embedding energy is by type, from 0 for a hole. */
typedef struct {
    md_splines density, pair, embedding;
    int32_t types, density_stride; /* 0 unless a density also depends on the type that gets it */
    double density_limit;          /* beyond which the embedding energy is linear */
} md_eam_tables;

/* The slope is for a step of the table. */
typedef struct {
    qn_pack value, slope;
} md_spline_point;

/* `run` is t, or -t for an interval that is seen from its upper end. */
QN_KERNEL_INLINE md_spline_point md_cubic_at(const qn_pack c[4], qn_pack t, qn_pack run) {
    const qn_pack second = qn_pack_fma(c[3], t, c[2]), first = qn_pack_fma(second, t, c[1]);
    const md_spline_point point = {qn_pack_fma(first, run, c[0]),
                                   qn_pack_fma(qn_pack_fma(c[3], t, second), t, first)};
    return point;
}

QN_KERNEL_INLINE md_spline_point md_spline_at(const md_splines *splines, qn_pack_index function,
                                              qn_pack place) {
    const qn_pack_index interval = qn_pack_floor_index(place, splines->intervals - 1);
    qn_pack c[4];
    qn_pack_gather4(splines->cubic, function * splines->intervals + interval, c);
    const qn_pack t = qn_pack_min(place - qn_pack_of_index(interval), qn_pack_of(1));
    return md_cubic_at(c, t, t);
}

/* A distance, as its reciprocal and in steps of the tables. */
typedef struct {
    qn_pack per_r, place;
} md_eam_distance;

QN_KERNEL_INLINE md_eam_distance md_eam_distance_of(const md_eam_tables *eam, qn_pack r2) {
    const qn_pack per_r = qn_pack_rsqrt(r2);
    const md_eam_distance r = {per_r, r2 * per_r * eam->density.per_step};
    return r;
}

/* The function for the density that an atom of one type gives one of another. */
QN_KERNEL_INLINE qn_pack_index md_density_function(const md_eam_tables *eam, qn_pack_index from,
                                                   qn_pack_index at) {
    return (at - 1) * eam->density_stride + from - 1;
}

/* What an atom of one type adds to the density at one of another. */
QN_KERNEL_INLINE qn_pack md_eam_density(const md_eam_tables *eam, qn_pack_index from,
                                        qn_pack_index at, qn_pack r2) {
    const qn_pack place = md_eam_distance_of(eam, r2).place;
    return md_spline_at(&eam->density, md_density_function(eam, from, at), place).value;
}

/* F(rho), and its slope for a unit of density. Below zero the first cubic goes on. */
QN_KERNEL_INLINE md_spline_point md_eam_embed(const md_eam_tables *eam, qn_pack_index type,
                                              qn_pack density) {
    const qn_pack zero = qn_pack_of(0);
    md_spline_point point = md_spline_at(&eam->embedding, type, density * eam->embedding.per_step);
    point.slope *= eam->embedding.per_step;
    point.value += point.slope * qn_pack_max(density - eam->density_limit, zero);
    return point;
}

/* fpair = own + F'(rho_i) from_j + F'(rho_j) from_i */
typedef struct {
    qn_pack own, from_j, from_i, energy;
} md_eam_terms;

/* From the point of the pair table, which has r times the energy, and the densities' slopes. */
QN_KERNEL_INLINE md_eam_terms md_eam_terms_of(const md_eam_tables *eam, qn_pack per_r,
                                              md_spline_point z, qn_pack from_j, qn_pack from_i) {
    const qn_pack scale = per_r * -eam->density.per_step, energy = z.value * per_r;
    const md_eam_terms terms = {qn_pack_fma(z.slope, scale, energy * per_r) * per_r, from_j * scale,
                                from_i * scale, energy};
    return terms;
}

/* The pair table is on the same points as the densities. */
QN_KERNEL_INLINE md_eam_terms md_eam(const md_eam_tables *eam, bool mixed, qn_pack_index type_i,
                                     qn_pack_index type_j, qn_pack r2) {
    const md_eam_distance r = md_eam_distance_of(eam, r2);
    md_splines pair = eam->pair;
    pair.intervals = eam->density.intervals; /* so that the compiler finds the interval once */
    const md_spline_point z = md_spline_at(&pair, (type_i - 1) * eam->types + type_j - 1, r.place);
    const qn_pack from_j =
        md_spline_at(&eam->density, md_density_function(eam, type_j, type_i), r.place).slope;
    qn_pack from_i = from_j;
    if (mixed && (QN_PACK > 1 || qn_pack_lane(type_i, 0) != qn_pack_lane(type_j, 0)))
        from_i =
            md_spline_at(&eam->density, md_density_function(eam, type_i, type_j), r.place).slope;
    return md_eam_terms_of(eam, r.per_r, z, from_j, from_i);
}

#endif
