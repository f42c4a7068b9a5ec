/* fix gravity: gives each atom of a group its weight. The scalar is the potential energy. */
#include "fixes/gains.h"
#include "fixes/styles.h"

typedef struct {
    md_subjects of;
    double g[3];
} md_add_weight_args;
QN_DECLARE_REDUCE(md_add_weight, md_entry);

/* Rounded before it is added, as in a fused step, so that output does not change a run. */
QN_KERNEL_INLINE double weight_of(double mass, double g) {
#if QN_PASS_CUDA
    return __dmul_rn(mass, g);
#else
    return mass * g;
#endif
}

QN_REDUCE_KERNEL(md_add_weight, k, i, sum, md_entry) {
    if (!md_is_subject(&k->of, i)) return;
    const double mass = md_mass_of(&k->of.atoms, i);
    for (int axis = 0; axis < 3; axis++) {
        md_add_force(sum, &k->of, i, axis, weight_of(mass, k->g[axis]));
        sum->scalar -= mass * k->g[axis] * qn_at(k->of.atoms.x, i, axis);
    }
}

#if QN_PASS_HOST
typedef enum { CHUTE, SPHERICAL, VECTOR } direction_style; /* which have 1, 2 and 3 numbers */

typedef struct {
    md_fix base;
    direction_style style;
    md_number size, direction[3];
} gravity;

static qn_status define(QN_UNUSED qn_context *context, void *self, qn_args *args) {
    gravity *fix = self;
    fix->base.source.traits = MD_ADDS_FORCES | MD_HAS_ENERGY;
    fix->base.source.has_scalar = fix->base.source.extensive = true;
    fix->size = md_arg_number(args, "magnitude", 1);
    fix->style = qn_arg_choice(args, "style of direction", "chute|spherical|vector");
    for (int n = 0; n <= (int)fix->style; n++)
        fix->direction[n] = md_arg_number(args, fix->style == VECTOR ? "component" : "angle", 1);
    return qn_args_end(args);
}

/* Angles are in degrees. In two dimensions, y is up. */
static qn_status find_acceleration(const qn_context *context, const gravity *fix, double g[3]) {
    const bool flat = context->sys->box.dimension == 2;
    double size;
    QN_TRY(md_number_now(context, &fix->size, &size));
    for (int n = 0; n < 3; n++) QN_TRY(md_number_now(context, &fix->direction[n], &g[n]));
    if (fix->style != VECTOR) {
        const double phi = fix->style == CHUTE ? 0 : M_PI / 180 * g[0];
        const double theta = M_PI / 180 * (fix->style == CHUTE ? 180 - g[0] : g[1]);
        g[0] = flat ? sin(theta) : sin(theta) * cos(phi);
        g[1] = flat ? cos(theta) : sin(theta) * sin(phi);
        g[2] = cos(theta);
    }
    if (flat) g[2] = 0;
    const double length = hypot(hypot(g[0], g[1]), g[2]);
    if (length == 0)
        return qn_fail(QN_BAD_INPUT, "the vector of fix %s has no direction",
                       fix->base.source.id.name);
    for (int axis = 0; axis < 3; axis++) g[axis] = size * (g[axis] / length);
    return QN_OK;
}

/* A fused step has room for one field, which must be steady. */
static qn_status setup(qn_context *context, void *self) {
    const gravity *fix = self;
    md_sphere_step *step = &context->verlet.spheres;
    bool varies = fix->size.variable[0] != '\0';
    for (int n = 0; n < 3; n++) varies |= fix->direction[n].variable[0] != '\0';
    if (varies || step->heavy != 0) return QN_OK;
    step->heavy = UINT32_C(1) << fix->base.source.group;
    md_absorb(context, self, MD_MOVES_SPHERES);
    return find_acceleration(context, fix, step->gravity);
}

static qn_status post_force(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    md_add_weight_args args;
    md_entry *entry;
    QN_TRY(find_acceleration(context, self, args.g));
    QN_TRY(md_begin_forcing(context, self, &args.of, &entry));
    return qn_reduce_with(sys->exec, md_add_weight, sys->set.count, entry, QN_DEVICE, args);
}

const qn_style md_fix_gravity = {.bytes = sizeof(gravity),
                                 .define = define,
                                 .update = md_update_from_ledger,
                                 .at = {[MD_SETUP] = setup, [MD_POST_FORCE] = post_force}};
#endif
