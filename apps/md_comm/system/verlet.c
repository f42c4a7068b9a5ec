#include "system/verlet.h"

typedef struct {
    md_atom_arrays atoms;
    md_verlet verlet;
} md_kick_args, md_kick_and_drift_args, md_kick_twice_and_drift_args;
QN_DECLARE_KERNEL(md_kick);
QN_DECLARE_KERNEL(md_kick_and_drift);
QN_DECLARE_KERNEL(md_kick_twice_and_drift);

QN_KERNEL_INLINE void move_atom(const md_kick_args *k, int64_t i, int halves, bool drifts) {
    const double kick = qn_at(k->verlet.kick, qn_at(k->atoms.type, i));
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        const double v =
            md_kicked(MD_AT(k->atoms.v, i, axis), kick, MD_AT(k->atoms.f, i, axis), halves);
        MD_AT(k->atoms.v, i, axis) = v;
        if (drifts) MD_AT(k->atoms.x, i, axis) += k->verlet.dt * v;
        if (halves == 2) MD_AT(k->atoms.f, i, axis) = 0;
    }
}

QN_SIMD_KERNEL(md_kick, k, i) {
    move_atom(k, i, 1, false);
}

QN_SIMD_KERNEL(md_kick_and_drift, k, i) {
    move_atom(k, i, 1, true);
}

QN_SIMD_KERNEL(md_kick_twice_and_drift, k, i) {
    move_atom(k, i, 2, true);
}

#if QN_PASS_HOST
#include "system/system.h"

qn_status md_verlet_prepare(const md_system *sys, double dt, md_verlet *verlet) {
    double kick[MD_TYPE_LIMIT + 1] = {0};
    for (int type = 1; type <= sys->types && sys->style != MD_SPHERES; type++)
        kick[type] = 0.5 * dt / sys->units.mvv2e / sys->mass[type];
    *verlet = (md_verlet){.kick = verlet->kick, .impulse = 0.5 * dt / sys->units.mvv2e, .dt = dt};
    if (!verlet->kick.data)
        QN_TRY(qn_view_create(sys->exec, &verlet->kick, "kicks", QN_DEVICE, QN_COUNT_OF(kick)));
    return qn_copy_bytes(sys->exec, verlet->kick.data, QN_DEVICE, kick, QN_HOST, sizeof kick);
}

qn_status md_verlet_begin(const md_system *sys, const md_verlet *verlet) {
    return qn_launch(sys->exec, md_kick_and_drift, sys->set.count, .atoms = sys->atoms,
                     .verlet = *verlet);
}

qn_status md_verlet_finish(const md_system *sys, const md_verlet *verlet) {
    return qn_launch(sys->exec, md_kick, sys->set.count, .atoms = sys->atoms, .verlet = *verlet);
}

qn_status md_verlet_finish_and_begin(const md_system *sys, const md_verlet *verlet) {
    return qn_launch(sys->exec, md_kick_twice_and_drift, sys->set.count, .atoms = sys->atoms,
                     .verlet = *verlet);
}
#endif
