/* The create_bonds command. */
#include <inttypes.h>
#include <stdlib.h>

#include "commands/commands.h"
#include "pair/forces.h"
#include "system/topology.h"

typedef struct {
    int groups[2], type;
    double nearest, furthest;
} request;

/* As in LAMMPS the candidates are the listed pairs, so excluded and bonded ones are not. */
static qn_status build_lists(md_state *md, const request *want) {
    const md_bond_potential *potential = &md->pair.bonds.potential;
    if (potential->weight[0] != 0 || potential->coulomb_weight[0] != 0)
        return qn_fail(QN_BAD_INPUT, "create_bonds many needs special_bonds with 1-2 weights of 0");
    if (md->pair.potential.style == MD_STYLE_NONE || md->pair.potential.model == &md_none_model)
        return qn_fail(QN_BAD_INPUT, "create_bonds many needs a cutoff; put pair_style first");
    md_neighbor *lists = &md->lists;
    QN_TRY(md_shrink_wrap(&md->sys));
    md->sys.forces_current = false;
    QN_TRY(md_plan_candidates(&md->pair));
    const double range = lists->request.cutoff + lists->rules.skin;
    if (want->furthest > range)
        return qn_fail(QN_BAD_INPUT,
                       "create_bonds reaches to %g, and the neighbour lists only to "
                       "%g; raise the cutoff or the skin",
                       want->furthest, range);
    return md_reneighbor(lists);
}

/* For each owned atom and ghost: its ID, and below that a bit for each of the two groups. */
enum { TAG_BITS = 2 };

static qn_status make_tags(md_state *md, const request *want, qn_i64_1d *tags) {
    md_system *sys = &md->sys;
    qn_records atoms;
    qn_i64_1d shared;
    QN_TRY(qn_columns_mirror(&sys->set, (qn_span){0, sys->set.count}, &atoms));
    QN_TRY(qn_view_create(sys->exec, tags, "tags", QN_HOST, sys->set.count + sys->set.ghosts));
    for (int64_t i = 0; i < sys->set.count; i++) {
        const md_atom *atom = md_atom_at(atoms, i);
        tags->data[i] = atom->id << TAG_BITS;
        for (int n = 0; n < 2 && atom->id != 0; n++)
            tags->data[i] |= qn_group_has(&md->script, want->groups[n], atom) << n;
    }
    qn_view_free(sys->exec, &atoms);
    QN_TRY(qn_view_mirror_copy(sys->exec, &shared, *tags, QN_DEVICE));
    QN_TRY(qn_halo_forward(md->ghosts.halo, shared));
    QN_TRY(qn_view_copy(sys->exec, *tags, shared));
    qn_view_free(sys->exec, &shared);
    return QN_OK;
}

/* The atom with the lower ID decides for both, as the other may round the distance otherwise. */
static qn_status choose_pairs(md_state *md, const request *want, qn_parcels *ends) {
    md_system *sys = &md->sys;
    qn_i64_1d tags;
    qn_f64_2d x;
    md_atom_list list;
    QN_TRY(build_lists(md, want));
    QN_TRY(make_tags(md, want, &tags));
    QN_TRY(qn_view_mirror_copy(sys->exec, &x, sys->atoms.x, QN_HOST));
    QN_TRY(qn_view_mirror_copy(sys->exec, &list.count, md->lists.atoms.count, QN_HOST));
    QN_TRY(qn_view_mirror_copy(sys->exec, &list.neighbor, md->lists.atoms.neighbor, QN_HOST));
    for (int64_t i = 0; i < sys->set.count; i++) {
        const int64_t own = tags.data[i];
        for (int n = 0; own != 0 && n < qn_at(list.count, i); n++) {
            const int64_t j = qn_at(list.neighbor, i, n), other = tags.data[j];
            if (own >> TAG_BITS >= other >> TAG_BITS ||
                !((own & other >> 1 & 1) | (other & own >> 1 & 1)))
                continue;
            double r2 = 0;
            for (int axis = 0; axis < 3; axis++) {
                const double d = qn_at(x, i, axis) - qn_at(x, j, axis);
                r2 += d * d;
            }
            if (r2 >= want->nearest * want->nearest && r2 <= want->furthest * want->furthest)
                QN_TRY(md_push_bond(ends, own >> TAG_BITS, other >> TAG_BITS, want->type));
        }
    }
    qn_view_free(sys->exec, &tags);
    qn_view_free(sys->exec, &x);
    qn_view_free(sys->exec, &list.count);
    qn_view_free(sys->exec, &list.neighbor);
    return QN_OK;
}

/* Far partners are found before each run that needs them, whatever `special` says. */
static qn_status read_keywords(qn_args *args) {
    while (qn_arg_is(args, "special")) qn_arg_yes_no(args, "special");
    if (qn_args_left(args)) qn_arg_unknown(args, "keyword");
    return qn_args_end(args);
}

static qn_status add_many(md_state *md, qn_args *args, qn_parcels *ends) {
    md_topology *bonds = &md->sys.bonds;
    request want;
    for (int n = 0; n < 2; n++) want.groups[n] = qn_arg_group(&md->script, args);
    want.type = md_arg_type(args, &bonds->labels, bonds->types);
    want.nearest = qn_arg_nonnegative(args, "least distance");
    want.furthest = qn_arg_real_in(args, "greatest distance", want.nearest, 1e30);
    QN_TRY(read_keywords(args));
    const int64_t before = bonds->count;
    QN_TRY(choose_pairs(md, &want, ends));
    QN_TRY(md_make_bonds(&md->sys, ends, "create_bonds"));
    qn_print(md->sys.app, "Added %" PRId64 " bonds, new total = %" PRId64 "\n",
             bonds->count - before, bonds->count);
    return QN_OK;
}

static qn_status add_single(md_system *sys, qn_args *args, qn_parcels *ends) {
    const int type = md_arg_type(args, &sys->bonds.labels, sys->bonds.types);
    const int64_t first = qn_arg_int(args, "atom ID", 1, MD_COUNT_LIMIT);
    const int64_t second = qn_arg_int(args, "atom ID", 1, MD_COUNT_LIMIT);
    QN_TRY(read_keywords(args));
    if (first == second)
        return qn_fail(QN_BAD_INPUT, "atom %" PRId64 " cannot be bonded to itself", first);
    if (sys->app->rank == 0) QN_TRY(md_push_bond(ends, first, second, type));
    return md_make_bonds(sys, ends, "create_bonds");
}

qn_status md_create_bonds_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    if (md->sys.bonds.types == 0)
        return qn_fail(QN_BAD_INPUT, "create_bonds needs `atom_style bond`, and bond types from "
                                     "create_box or a data file");
    const bool many = qn_arg_choice(args, "create_bonds style", "many|single/bond") == 0;
    qn_parcels ends = {.item_bytes = sizeof(md_link)};
    const qn_status status = many ? add_many(md, args, &ends) : add_single(&md->sys, args, &ends);
    free(ends.items);
    return status;
}
