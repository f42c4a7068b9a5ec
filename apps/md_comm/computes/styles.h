/* The compute styles. Each is a file in this folder, or the runtime's. */
#ifndef MD_COMPUTES_STYLES_H
#define MD_COMPUTES_STYLES_H

#include "computes/context.h"

#define MD_COMPUTE_STYLES(X)                                                                       \
    X(md_compute_displace_atom, "displace/atom")                                                   \
    X(qn_compute_reduce, "reduce")

MD_COMPUTE_STYLES(QN_STYLE_DECLARATION)

#endif
