/* The engine that suits any system and back end. A thread sums the force on one atom over its full
 * list, a pack of neighbours at a time, so there are no atomics, and the same kernel can move the
 * atom. */
#include "bond/bond.h"
#include "neighbor/neighbor.h"
#include "pair/force_field.h"
#include "system/verlet.h"

typedef struct {
    md_force_field field;
    md_atom_list list;
    md_atom_arrays atoms;
    qn_f64_1d slope;
    md_verlet verlet;
    qn_f64_2d next_x;
    md_bond_field bonds; /* which only a kernel that moves the atoms adds */
    qn_f64_2d values;
} md_pair_args, md_tally_own_pairs_args, md_embed_atoms_args, md_tally_forces_args;
QN_DECLARE_REDUCE(md_embed_atoms, md_tally);
QN_DECLARE_REDUCE(md_tally_forces, md_tally);
QN_DECLARE_KERNEL(md_tally_own_pairs);

/* Finds the partners from entry n of atom i's list on, and their offsets. The lanes beyond the
 * list's end repeat its last entry. */
QN_KERNEL_INLINE md_vectors gather(const md_pair_args *k, int64_t i, const double x[3], int32_t n,
                                   int32_t count, bool mixed, bool slopes, md_partners *of) {
    qn_pack_index j = qn_pack_index_of(0), type = qn_pack_index_of(1);
    if (QN_PASS_HOST && n + QN_PACK <= count) {
        j = qn_pack_index_load(&qn_at(k->list.neighbor, i, n)); /* a CPU's lists are contiguous */
    } else {
        QN_EACH_LANE(lane)
            qn_pack_lane(j, lane) =
                qn_fetch(k->list.neighbor, i, lane ? QN_MIN(n + lane, count - 1) : n);
    }
    if (mixed) {
        QN_EACH_LANE(lane)
            qn_pack_lane(type, lane) = qn_fetch(k->atoms.type, qn_pack_lane(j, lane));
    }
    of->listed = qn_pack_first(count - n);
    of->type_j = type;
    of->slope_j = slopes ? qn_pack_gather(k->slope.data, j) : qn_pack_of(0);
    const md_vectors d = {x[0] - qn_pack_gather(&qn_at(k->atoms.x, 0, 0), j),
                          x[1] - qn_pack_gather(&qn_at(k->atoms.x, 0, 1), j),
                          x[2] - qn_pack_gather(&qn_at(k->atoms.x, 0, 2), j)};
    return d;
}

/* Gives the slope. */
QN_KERNEL_INLINE double embed(const md_pair_args *k, int64_t i, md_tally *tally) {
    const double x[3] = {qn_at(k->atoms.x, i, 0), qn_at(k->atoms.x, i, 1), qn_at(k->atoms.x, i, 2)};
    const int32_t count = qn_at(k->list.count, i);
    md_partners of = {0};
    of.type_i = qn_at(k->atoms.type, i);
    qn_pack density = qn_pack_of(0);
    for (int32_t n = 0; n < count; n += QN_PACK) {
        const md_vectors d = gather(k, i, x, n, count, k->field.mixed, false, &of);
        density += md_density_at(&k->field, &k->field.eam, &of, md_square(d));
    }
    return md_embed_atom(&k->field.eam, of.type_i, qn_pack_sum(density), tally);
}

QN_REDUCE_KERNEL(md_embed_atoms, k, i, tally, md_tally) {
    qn_at(k->slope, i) = embed(k, i, tally);
}

/* Gives atom i's force in every lane, and adds to the tally, unless NULL. */
QN_KERNEL_INLINE md_vectors sum_force(const md_pair_args *k, md_pair_style style, bool mixed,
                                      int64_t i, md_tally *tally) {
    const md_variant variant = {style, mixed, true};
    const double x[3] = {qn_at(k->atoms.x, i, 0), qn_at(k->atoms.x, i, 1), qn_at(k->atoms.x, i, 2)};
    const int32_t count = qn_at(k->list.count, i);
    const bool eam = style == MD_STYLE_EAM;
    md_partners of = {0};
    of.type_i = mixed ? qn_at(k->atoms.type, i) : 1;
    of.slope_i = eam ? qn_at(k->slope, i) : 0;
    md_vectors sum = {0};
    md_lane_tally lanes = {0};
#if QN_PASS_CUDA
    QN_UNROLL(4)
#endif
    for (int32_t n = 0; n < count; n += QN_PACK) {
        const md_vectors d = gather(k, i, x, n, count, mixed, eam, &of);
        const md_pair_terms terms =
            md_pair_at(&k->field, &k->field.eam, variant, &of, md_square(d));
        sum = md_add_scaled(sum, terms.fpair, d);
        if (tally) md_tally_pairs(&lanes, terms, d);
    }
    return md_finish_atom(md_force_unit(&k->field, variant), sum, &lanes, tally);
}

QN_REDUCE_KERNEL(md_tally_forces, k, i, tally, md_tally) {
    md_store_vectors(&k->atoms.f, md_one_slot(i),
                     sum_force(k, k->field.style, k->field.mixed, i, tally));
}

QN_KERNEL(md_tally_own_pairs, k, i) {
    md_tally own;
    md_tally_init(&own);
    if (k->field.style == MD_STYLE_EAM) embed(k, i, &own);
    sum_force(k, k->field.style, k->field.mixed, i, &own);
    qn_at(k->values, i, 0) += own.energy;
    for (int n = 0; n < 6; n++) qn_at(k->values, i, 1 + n) += own.virial[n];
}

/* Moves the atom on if there is a `next_x`, and else stores its force. */
QN_KERNEL_INLINE void use_force(const md_pair_args *k, md_slots slot, md_vectors f) {
    if (k->next_x.data) {
        const md_vectors x = md_load_vectors(&k->atoms.x, slot);
        f = md_add_bonds(&k->bonds, &k->atoms, slot, x, f, NULL, NULL);
        md_verlet_fused(&k->verlet, &k->atoms, slot, x, f, &k->next_x);
    } else {
        md_store_vectors(&k->atoms.f, slot, f);
    }
}

/* Two kernels for each style, so that none pays in registers for another. */
#define MD_STYLE_eam MD_STYLE_EAM
#define EACH_STYLE(X) MD_PAIRWISE_STYLES(X) X(eam, "eam")
#define DEFINE_KERNEL(name, style, mixed)                                                          \
    typedef md_pair_args name##_args;                                                              \
    QN_DECLARE_KERNEL(name);                                                                       \
    QN_KERNEL(name, k, i) {                                                                        \
        use_force(k, md_one_slot(i), sum_force(k, style, mixed, i, NULL));                         \
    }
#define DEFINE_KERNELS(style, name)                                                                \
    DEFINE_KERNEL(md_advance_##style, MD_STYLE_##style, false)                                     \
    DEFINE_KERNEL(md_advance_mixed_##style, MD_STYLE_##style, true)
EACH_STYLE(DEFINE_KERNELS)

#if QN_PASS_HOST
#include "pair/forces.h"

static md_pair_args arguments_of(const md_pair *pair) {
    return (md_pair_args){.field = pair->field,
                          .list = pair->lists->atoms,
                          .atoms = pair->sys->atoms,
                          .slope = pair->slope};
}

qn_status md_tally_each_atoms_pairs(md_pair *pair, qn_f64_2d values) {
    md_pair_args args = arguments_of(pair);
    args.values = values;
    return qn_launch_with(pair->sys->exec, md_tally_own_pairs, pair->sys->set.count, args);
}

/* Does EAM's first pass, which leaves its tally in pinned memory, and fills the arguments. */
static qn_status begin(md_pair *pair, md_pair_args *args) {
    const md_system *sys = pair->sys;
    *args = arguments_of(pair);
    if (pair->field.style != MD_STYLE_EAM) return QN_OK;
    QN_TRY(qn_reduce_with(sys->exec, md_embed_atoms, sys->set.count, pair->tallies.data, QN_DEVICE,
                          *args));
    md_lap(sys, MD_PAIR);
    QN_TRY(qn_halo_forward(pair->lists->ghosts->halo, pair->slope));
    md_lap(sys, MD_COMM);
    return QN_OK;
}

static qn_status launch_untallied(qn_exec *exec, int64_t atoms, md_pair_args args) {
#define LAUNCH_AS(name) qn_launch_with(exec, name, atoms, args)
#define LAUNCH(function, name)                                                                     \
    if (args.field.style == MD_STYLE_##function)                                                   \
        QN_TRY(args.field.mixed ? LAUNCH_AS(md_advance_mixed_##function)                           \
                                : LAUNCH_AS(md_advance_##function));
    EACH_STYLE(LAUNCH)
    return QN_OK;
}

static qn_status forces(md_pair *pair, md_tally *tally) {
    const md_system *sys = pair->sys;
    md_pair_args args;
    QN_TRY(begin(pair, &args));
    QN_TRY(tally ? qn_reduce_with(sys->exec, md_tally_forces, sys->set.count, tally, QN_HOST, args)
                 : launch_untallied(sys->exec, sys->set.count, args));
    if (tally && pair->field.style == MD_STYLE_EAM) md_tally_join(tally, pair->tallies.data);
    md_lap(sys, MD_PAIR);
    return QN_OK;
}

static qn_status advance(md_pair *pair, const md_verlet *verlet) {
    md_pair_args args;
    QN_TRY(begin(pair, &args));
    QN_TRY(md_borrow_next_positions(pair));
    args.verlet = *verlet;
    args.next_x = pair->next_x;
    args.bonds = md_bond_field_of(&pair->bonds, pair->lists);
    QN_TRY(launch_untallied(pair->sys->exec, pair->sys->set.count, args));
    md_take_next_positions(pair);
    return QN_OK;
}

const md_engine md_atom_engine = {.form = &md_atom_form, .forces = forces, .advance = advance};
#endif
