/* fix wall/reflect: mirrors the atoms that have drifted past a wall. */
#include "fixes/styles.h"
#include "fixes/walls.h"

typedef struct {
    md_subjects of;
    int count;
    md_wall wall[6];
    double mvv2e;
} md_reflect_args;
QN_DECLARE_REDUCE(md_reflect, md_entry);

/* The kicks on both sides of a reflection cancel in the kinetic energy, so what the atom has moved
 * against its force in this step is the wall's work. A moving wall does all its work so. */
QN_REDUCE_KERNEL(md_reflect, k, i, sum, md_entry) {
    if (!md_is_subject(&k->of, i)) return;
    const md_atom_arrays *atoms = &k->of.atoms;
    for (int n = 0; n < k->count; n++) {
        const md_wall *wall = &k->wall[n];
        if (!(md_wall_distance(wall, atoms, i) < 0)) continue;
        const double x = qn_at(atoms->x, i, wall->axis), v = qn_at(atoms->v, i, wall->axis);
        const double mirrored = wall->position + (wall->position - x);
        const double drift = md_kick_of(&k->of.verlet, atoms, i) != 0 ? v * k->of.verlet.dt : 0;
        qn_at(atoms->x, i, wall->axis) = mirrored;
        md_set_velocity(sum, &k->of, i, wall->axis, -v);
        sum->added.power -= qn_at(atoms->f, i, wall->axis) * (drift + mirrored - x) / k->mvv2e;
    }
}

#if QN_PASS_HOST
typedef struct {
    md_fix base;
    md_walls walls;
} wall_reflect;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    md_walls *walls = &((wall_reflect *)self)->walls;
    while (md_arg_wall(context->sys, args, walls)) continue;
    md_arg_wall_keywords(context->sys, args, false, walls);
    return QN_OK;
}

static qn_status post_integrate(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    const wall_reflect *fix = self;
    md_reflect_args args = {.count = fix->walls.count, .mvv2e = sys->units.mvv2e};
    md_entry *entry;
    QN_TRY(md_walls_now(context, &fix->walls, args.wall));
    QN_TRY(md_begin_setting(context, self, &args.of, &entry));
    return qn_reduce_with(sys->exec, md_reflect, sys->set.count, entry, QN_DEVICE, args);
}

const qn_style md_fix_wall_reflect = {
    .bytes = sizeof(wall_reflect), .define = define, .at[MD_POST_INTEGRATE] = post_integrate};
#endif
