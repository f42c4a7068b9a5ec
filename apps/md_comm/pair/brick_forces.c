/* The portable engine. A team stages a brick, and a thread sums the force on one resident over its
 * full list, a pack of neighbours at a time, so there are no atomics, and the same kernel can move
 * the atom. */
#define QN_LARGEST_TEAM 1024 /* so that two teams share a GPU's multiprocessor */
#include "pair/brick_sums.h"

QN_TEAM_REDUCE_KERNEL(md_embed_bricks, k, team, tally, md_tally) {
    const bool mixed = k->field.mixed;
    const int residents = qn_at(k->list.sizes, team->league_rank).residents;
    const md_stage stage = stage_brick(k, team, false, mixed);
    for (int n = team->rank; n < residents; n += team->size) {
        visitor atom = visit(k, &stage, md_brick_row(&k->list, team->league_rank, n), false, mixed);
        qn_pack density = qn_pack_of(0);
        for (unsigned first = 0; first < atom.self.neighbors; first += MD_OCTET) {
            const md_octet octet = next_octet(k, &atom, first);
            EACH_PACK(m) {
                const md_vectors d = meet(&stage, &atom, &octet, m, false, mixed);
                density += md_density_at(&k->field, &k->field.eam, &atom.of, md_square(d));
            }
        }
        qn_at(k->slope, atom.self.slot) =
            md_embed_atom(&k->field.eam, atom.of.type_i, qn_pack_sum(density), tally);
    }
}

/* Two kernels for each style, so that none pays in registers for another. */
#define MD_STYLE_eam MD_STYLE_EAM
#define EACH_STYLE(X) MD_PAIRWISE_STYLES(X) X(eam, "eam")
#define DEFINE_KERNEL(name, style, mixed)                                                          \
    typedef brick_args name##_args;                                                                \
    QN_DECLARE_KERNEL(name);                                                                       \
    QN_TEAM_KERNEL(name, k, team) {                                                                \
        brick_forces(k, team, style, mixed, NULL);                                                 \
    }
#define DEFINE_KERNELS(style, name)                                                                \
    DEFINE_KERNEL(md_advance_bricks_##style, MD_STYLE_##style, false)                              \
    DEFINE_KERNEL(md_advance_mixed_bricks_##style, MD_STYLE_##style, true)
EACH_STYLE(DEFINE_KERNELS)

#if QN_PASS_HOST
#include "pair/forces.h"

static qn_shape league_of(const md_pair *pair, bool slopes) {
    const md_brick_list *list = &pair->lists->bricks;
    return md_brick_league(pair->sys->exec, list,
                           md_stage_bytes(list->used.places, slopes, pair->field.mixed));
}

/* Does EAM's first pass, which leaves its tally in pinned memory, and fills the arguments. */
static qn_status begin(md_pair *pair, brick_args *args) {
    const md_system *sys = pair->sys;
    *args = (brick_args){.field = pair->field,
                         .list = pair->lists->bricks,
                         .atoms = sys->atoms,
                         .slope = pair->slope};
    if (pair->field.style != MD_STYLE_EAM) return QN_OK;
    QN_TRY(qn_reduce_with(sys->exec, md_embed_bricks, league_of(pair, false), pair->tallies.data,
                          QN_DEVICE, *args));
    md_lap(sys, MD_PAIR);
    QN_TRY(qn_halo_forward(pair->lists->ghosts->halo, pair->slope));
    md_lap(sys, MD_COMM);
    return QN_OK;
}

static qn_status launch(const md_pair *pair, brick_args args, md_tally *tally) {
    qn_exec *exec = pair->sys->exec;
    const qn_shape league = league_of(pair, args.field.style == MD_STYLE_EAM);
    if (tally) return qn_reduce_with(exec, md_tally_bricks, league, tally, QN_HOST, args);
#define LAUNCH_AS(name) qn_launch_with(exec, name, league, args)
#define LAUNCH(function, name)                                                                     \
    if (args.field.style == MD_STYLE_##function)                                                   \
        QN_TRY(args.field.mixed ? LAUNCH_AS(md_advance_mixed_bricks_##function)                    \
                                : LAUNCH_AS(md_advance_bricks_##function));
    EACH_STYLE(LAUNCH)
    return QN_OK;
}

static qn_status forces(md_pair *pair, md_tally *tally) {
    if (!pair->lists->bricks.in_use) return md_atom_engine.forces(pair, tally);
    brick_args args;
    QN_TRY(begin(pair, &args));
    QN_TRY(launch(pair, args, tally));
    if (tally && pair->field.style == MD_STYLE_EAM) md_tally_join(tally, pair->tallies.data);
    md_lap(pair->sys, MD_PAIR);
    return QN_OK;
}

static qn_status advance(md_pair *pair, const md_verlet *verlet) {
    if (!pair->lists->bricks.in_use) return md_atom_engine.advance(pair, verlet);
    brick_args args;
    QN_TRY(begin(pair, &args));
    QN_TRY(md_borrow_next_positions(pair));
    args.verlet = *verlet;
    args.next_x = pair->next_x;
    QN_TRY(launch(pair, args, NULL));
    md_take_next_positions(pair);
    return QN_OK;
}

const md_engine md_brick_engine = {.form = &md_brick_form, .forces = forces, .advance = advance};
#endif
