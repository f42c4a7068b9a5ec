#include "system/verlet.h"

typedef struct {
    md_atom_arrays atoms;
    md_verlet verlet;
    int64_t slots;
} md_kick_args, md_kick_and_drift_args, md_kick_twice_and_drift_args;
QN_DECLARE_KERNEL(md_kick);
QN_DECLARE_KERNEL(md_kick_and_drift);
QN_DECLARE_KERNEL(md_kick_twice_and_drift);

QN_KERNEL_INLINE void kick_once(const md_kick_args *k, md_slots slots, bool drifts) {
    const md_atom_arrays *atoms = &k->atoms;
    const md_paces paces = md_paces_of(&k->verlet, atoms, slots);
    const md_vectors v = md_add_scaled(md_load_vectors(&atoms->v, slots), paces.kick,
                                       md_load_vectors(&atoms->f, slots));
    if (drifts)
        md_store_vectors(&atoms->x, slots,
                         md_add_scaled(md_load_vectors(&atoms->x, slots), paces.dt, v));
    md_store_vectors(&atoms->v, slots, v);
}

QN_KERNEL(md_kick, k, n) {
    kick_once(k, md_pack_of_slots(n, k->slots), false);
}

QN_KERNEL(md_kick_and_drift, k, n) {
    kick_once(k, md_pack_of_slots(n, k->slots), true);
}

QN_KERNEL_INLINE void kick_twice(const md_kick_args *k, md_slots slots) {
    const md_atom_arrays *atoms = &k->atoms;
    const md_vectors zero = {qn_pack_of(0), qn_pack_of(0), qn_pack_of(0)};
    md_verlet_fused(&k->verlet, atoms, slots, md_load_vectors(&atoms->x, slots),
                    md_load_vectors(&atoms->f, slots), &atoms->x);
    md_store_vectors(&atoms->f, slots, zero);
}

QN_KERNEL(md_kick_twice_and_drift, k, n) {
    const md_slots slots = md_pack_of_slots(n, k->slots), whole = {slots.first, QN_PACK};
    if (slots.count == QN_PACK)
        kick_twice(k, whole);
    else
        kick_twice(k, slots);
}

#if QN_PASS_HOST
#include "system/system.h"

qn_status md_verlet_prepare(const md_system *sys, double dt, md_verlet *verlet) {
    double kick[MD_TYPE_LIMIT + 1] = {0};
    for (int type = 1; type <= sys->types && sys->style != MD_SPHERES; type++)
        kick[type] = 0.5 * dt / sys->units.mvv2e / sys->mass[type];
    const int64_t length = QN_MAX(sys->types + 1, QN_MAX_PACK);
    qn_view_free(sys->exec, &verlet->kick);
    *verlet = (md_verlet){.impulse = 0.5 * dt / sys->units.mvv2e, .dt = dt};
    QN_TRY(qn_view_create(sys->exec, &verlet->kick, "kicks", QN_DEVICE, length));
    return qn_copy_bytes(sys->exec, verlet->kick.data, QN_DEVICE, kick, QN_HOST,
                         length * (int64_t)sizeof *kick);
}

#define LAUNCH(kernel)                                                                             \
    qn_launch(sys->exec, kernel, md_packs(sys->exec, sys->set.count), .atoms = sys->atoms,         \
              .verlet = *verlet, .slots = sys->set.count)

qn_status md_verlet_begin(const md_system *sys, const md_verlet *verlet) {
    return LAUNCH(md_kick_and_drift);
}

qn_status md_verlet_finish(const md_system *sys, const md_verlet *verlet) {
    return LAUNCH(md_kick);
}

qn_status md_verlet_finish_and_begin(const md_system *sys, const md_verlet *verlet) {
    return LAUNCH(md_kick_twice_and_drift);
}
#endif
