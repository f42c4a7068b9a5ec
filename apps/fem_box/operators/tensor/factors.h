/* The geometry of a pack of elements at one point, for the single-source kernels. */
#ifndef FEM_OPERATORS_TENSOR_FACTORS_H
#define FEM_OPERATORS_TENSOR_FACTORS_H

#include "operators/tensor/tensor.h"

enum { FEM_MOST_FACTORS = FEM_DIFFUSION_FACTORS + 1 };

/* A point of the pack that starts at an element. */
typedef struct {
    int64_t element;
    int at[3];
} fem_element_point;

QN_KERNEL_INLINE fem_element_point fem_point_numbered(int64_t element, int points_1d, int number) {
    const fem_element_point point = {
        element,
        {number % points_1d, number / points_1d % points_1d, number / (points_1d * points_1d)}};
    return point;
}

QN_KERNEL_INLINE const double *fem_map_nodes(const fem_element_geometry *geometry,
                                             int64_t element) {
    const int32_t number = (int32_t)element;
    return &qn_at(geometry->nodes, number / geometry->batch, 0, number % geometry->batch);
}

/* The first of a point's stored factors. */
QN_KERNEL_INLINE double *fem_stored_factors(const fem_tensor_data *data, fem_element_point point) {
    const fem_element_geometry *geometry = &data->geometry;
    const int32_t number = (int32_t)point.element;
    return &qn_at(geometry->factors, number / geometry->batch,
                  number % geometry->batch * geometry->element_step +
                      (point.at[0] + data->basis->points * point.at[1]) * geometry->point_step +
                      point.at[2] * geometry->plane_step);
}

QN_KERNEL_INLINE qn_pack fem_point_weight(const fem_tensor_basis *basis, fem_element_point point) {
    return qn_pack_of(basis->weight[point.at[0]] * basis->weight[point.at[1]] *
                      basis->weight[point.at[2]]);
}

QN_KERNEL_INLINE fem_point_metric fem_trilinear_metric(const fem_tensor_data *data,
                                                       fem_element_point point) {
    const double *at = data->basis->point;
    const fem_trilinear_column column =
        fem_column_at(fem_map_nodes(&data->geometry, point.element), data->geometry.batch,
                      at[point.at[0]], at[point.at[1]]);
    return fem_column_metric(&column, at[point.at[2]]);
}

/* Diffusion's factors and then mass's, stored or not. Those of an absent term are zero. */
QN_KERNEL_INLINE void fem_factors_at(const fem_tensor_data *data, fem_element_point point,
                                     qn_pack factors[FEM_MOST_FACTORS]) {
    const bool diffuses = FEM_HAS_DIFFUSION(data->method.integral);
    QN_UNROLL(7)
    for (int f = 0; f < FEM_MOST_FACTORS; f++) factors[f] = qn_pack_of(0);
    if (data->method.recomputed) {
        const fem_point_metric metric = fem_trilinear_metric(data, point);
        const qn_pack weight = fem_point_weight(data->basis, point);
        if (diffuses)
            fem_diffusion_factors(&metric, weight, factors);
        else
            factors[FEM_DIFFUSION_FACTORS] = fem_mass_factor(&metric, weight);
        return;
    }
    const double *stored = fem_stored_factors(data, point);
    if (diffuses) {
        QN_UNROLL(6)
        for (int f = 0; f < FEM_DIFFUSION_FACTORS; f++, stored += data->geometry.factor_step)
            factors[f] = qn_pack_load(stored);
    }
    if (FEM_HAS_MASS(data->method.integral)) factors[FEM_DIFFUSION_FACTORS] = qn_pack_load(stored);
}

#endif
