/* The compute styles. Each is a file in this folder, or the runtime's. */
#ifndef MD_COMPUTES_STYLES_H
#define MD_COMPUTES_STYLES_H

#include "computes/context.h"

#define MD_COMPUTE_STYLES(X)                                                                       \
    X(md_compute_com, "com")                                                                       \
    X(md_compute_displace_atom, "displace/atom")                                                   \
    X(md_compute_erotate_sphere, "erotate/sphere")                                                 \
    X(md_compute_gyration, "gyration")                                                             \
    X(md_compute_ke, "ke")                                                                         \
    X(md_compute_ke_atom, "ke/atom")                                                               \
    X(md_compute_msd, "msd")                                                                       \
    X(md_compute_pe, "pe")                                                                         \
    X(md_compute_pe_atom, "pe/atom")                                                               \
    X(md_compute_pressure, "pressure")                                                             \
    X(md_compute_stress_atom, "stress/atom")                                                       \
    X(md_compute_temp, "temp")                                                                     \
    X(md_compute_temp_com, "temp/com")                                                             \
    X(md_compute_temp_partial, "temp/partial")                                                     \
    X(qn_compute_reduce, "reduce")

MD_COMPUTE_STYLES(QN_STYLE_DECLARATION)

#endif
