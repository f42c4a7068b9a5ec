/* fix nve/sphere: moves a group's spheres by velocity Verlet, and turns them by their torques. */
#include "fixes/styles.h"

typedef struct {
    md_atom_arrays atoms;
    md_sphere_arrays spheres;
    md_verlet verlet;
    int64_t slots;
} md_kick_spins_args;
QN_DECLARE_KERNEL(md_kick_spins);

QN_KERNEL(md_kick_spins, k, n) {
    const md_slots slots = md_pack_of_slots(n, k->slots);
    const qn_pack radius = md_load(&qn_at(k->spheres.radius, slots.first), slots);
    const qn_pack kick = md_spin_kick(&k->verlet.spheres, k->verlet.mask, slots, radius,
                                      md_paces_of(&k->verlet, &k->atoms, slots).kick);
    md_store_vectors(&k->spheres.omega, slots,
                     md_add_scaled(md_load_vectors(&k->spheres.omega, slots), kick,
                                   md_load_vectors(&k->spheres.torque, slots)));
}

#if QN_PASS_HOST
typedef struct {
    qn_source source;
    bool discs;
    md_fused_gains *fused; /* pinned */
} nve_sphere;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    const md_system *sys = context->sys;
    nve_sphere *fix = self;
    fix->discs = qn_arg_is(args, "disc");
    if (qn_args_left(args)) qn_arg_unknown(args, "keyword");
    QN_TRY(qn_args_end(args));
    QN_TRY(md_require_spheres(sys, "fix nve/sphere"));
    if (fix->discs && sys->box.dimension != 2)
        return qn_fail(QN_BAD_INPUT, "fix nve/sphere disc needs `dimension 2`");
    return qn_alloc(sys->exec, "fused gains", QN_PINNED, sizeof *fix->fused, (void **)&fix->fused);
}

static qn_status setup(qn_context *context, void *self) {
    const nve_sphere *fix = self;
    md_sphere_step *step = &context->verlet.spheres;
    *fix->fused = (md_fused_gains){0};
    step->gains = fix->fused;
    step->turned |= UINT32_C(1) << fix->source.group;
    step->discs |= (uint32_t)fix->discs << fix->source.group;
    md_absorb(context, self, MD_MOVES_SPHERES);
    return md_claim_atoms(context, self);
}

/* Only grains have torques. */
static qn_status kick_spins(const qn_context *context, const md_verlet *verlet) {
    const md_system *sys = context->sys;
    if (context->pair->engine->mover != MD_MOVES_SPHERES) return QN_OK;
    return qn_launch(sys->exec, md_kick_spins, md_packs(sys->exec, sys->set.count),
                     .atoms = sys->atoms, .spheres = sys->spheres, .verlet = *verlet,
                     .slots = sys->set.count);
}

static qn_status initial_integrate(qn_context *context, void *self) {
    const md_verlet verlet = md_verlet_of(context, self);
    QN_TRY(kick_spins(context, &verlet));
    return md_verlet_begin(context->sys, &verlet);
}

static qn_status final_integrate(qn_context *context, void *self) {
    const md_verlet verlet = md_verlet_of(context, self);
    QN_TRY(kick_spins(context, &verlet));
    return md_verlet_finish(context->sys, &verlet);
}

static qn_status audit(qn_context *context, void *self) {
    const md_fused_gains *fused = ((const nve_sphere *)self)->fused;
    md_gains *gains = &context->gains;
    const double dt = context->verlet.dt;
    QN_TRY(qn_fence(context->sys->exec));
    gains->energy += dt * fused->added.power;
    gains->peak_energy += dt * fused->peak_power;
    for (int axis = 0; axis < 3; axis++) {
        const double impulse = dt * fused->added.force[axis] / context->sys->units.mvv2e;
        gains->momentum[axis] += impulse;
        gains->momentum_size += fabs(impulse);
    }
    return QN_OK;
}

static void destroy(qn_context *context, void *self) {
    qn_free(context->sys->exec, ((nve_sphere *)self)->fused);
}

const qn_style md_fix_nve_sphere = {.bytes = sizeof(nve_sphere),
                                    .define = define,
                                    .at = {[MD_SETUP] = setup,
                                           [MD_INITIAL_INTEGRATE] = initial_integrate,
                                           [MD_FINAL_INTEGRATE] = final_integrate,
                                           [MD_AUDIT] = audit},
                                    .destroy = destroy};
#endif
