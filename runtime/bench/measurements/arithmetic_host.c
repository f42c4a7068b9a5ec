#include <string.h>

#include <quern/native.h>
#include <quern/pack.h>

#include "arithmetic.h"

/* The compiler must not know it. */
static volatile const double opaque_one = 1;

#define DEFINE_CHAINS(name, real, vector)                                                          \
    static void name(void *context, qn_team *team) {                                               \
        enum { LANES = QN_VECTOR_BYTES / sizeof(real), GROUP = HOST_CHAIN_VECTORS * LANES };       \
        const trial *t = context;                                                                  \
        const vector scale = (vector){0} + (real)opaque_one, gain = scale * (real)opaque_one;      \
        QN_TEAM_FOR(team, group, 0, t->a.extent[0] / GROUP) {                                      \
            real values[GROUP];                                                                    \
            vector x[HOST_CHAIN_VECTORS];                                                          \
            for (int i = 0; i < GROUP; i++) values[i] = (real)qn_at(t->b, group * GROUP + i);      \
            memcpy(x, values, sizeof x);                                                           \
            for (int step = 0; step < HOST_STEPS; step++) {                                        \
                QN_UNROLL(12)                                                                      \
                for (int v = 0; v < HOST_CHAIN_VECTORS; v++) x[v] = x[v] * scale + gain;           \
            }                                                                                      \
            memcpy(values, x, sizeof x);                                                           \
            for (int i = 0; i < GROUP; i++) qn_at(t->a, group *GROUP + i) = values[i];             \
        }                                                                                          \
    }

DEFINE_CHAINS(double_chains, double, qn_pack)
DEFINE_CHAINS(single_chains, float, qn_pack_f32)

qn_status run_host_chains(trial *t, chain_kind kind) {
    return qn_host_threads(t->exec, "fma_chains",
                           kind == CHAIN_DOUBLE ? double_chains : single_chains, t);
}
