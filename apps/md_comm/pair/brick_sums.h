/* What the kernels of the portable engine share: the sums over a resident's list. */
#ifndef MD_PAIR_BRICK_SUMS_H
#define MD_PAIR_BRICK_SUMS_H

#include "neighbor/brick_stage.h"
#include "pair/force_field.h"
#include "system/verlet.h"

typedef struct {
    md_force_field field;
    md_brick_list list;
    md_atom_arrays atoms;
    qn_f64_1d slope;
    md_verlet verlet;
    qn_f64_2d next_x;
} brick_args, md_embed_bricks_args, md_tally_bricks_args;
QN_DECLARE_REDUCE(md_embed_bricks, md_tally);
QN_DECLARE_REDUCE(md_tally_bricks, md_tally);

/* A resident on its way through its list, with the next octet already asked for. */
typedef struct {
    md_resident self;
    double x[3];
    md_partners of;
    int64_t row;
    md_octet next;
} visitor;

QN_KERNEL_INLINE md_stage stage_brick(const brick_args *k, qn_team *team, bool slopes, bool mixed) {
    const md_stage stage = md_take_stage(team, k->list.used.places, 3, slopes, mixed);
    md_fill_stage(team, &stage, &k->atoms, &qn_at(k->list.slots, team->league_rank, 0),
                  qn_at(k->list.sizes, team->league_rank).places, slopes ? &k->slope : NULL, mixed);
    return stage;
}

QN_KERNEL_INLINE visitor visit(const brick_args *k, const md_stage *stage, int64_t row, bool slopes,
                               bool mixed) {
    visitor atom = {0};
    atom.row = row;
    atom.next = qn_at(k->list.neighbors, row, 0);
    atom.self = qn_at(k->list.residents, row);
    const int64_t place = atom.self.place;
    md_ask_for_list(&k->list, row, MD_OCTET, atom.self.neighbors);
    atom.x[0] = stage->x[3 * place];
    atom.x[1] = stage->y[3 * place];
    atom.x[2] = stage->z[3 * place];
    atom.of.type_i = mixed ? stage->type[place] : 1;
    atom.of.slope_i = slopes ? stage->value[place] : 0;
    atom.of.listed = qn_pack_first(QN_PACK);
    return atom;
}

/* The octet that starts at entry `first`. */
QN_KERNEL_INLINE md_octet next_octet(const brick_args *k, visitor *atom, unsigned first) {
    const md_octet octet = atom->next;
    const unsigned next = QN_MIN(first + MD_OCTET, atom->self.neighbors - 1U) / MD_OCTET;
    atom->next = qn_at(k->list.neighbors, atom->row, next);
    return octet;
}

/* Makes a pack of entries the atom's partners, and gives their offsets. */
QN_KERNEL_INLINE md_vectors meet(const md_stage *stage, visitor *atom, const md_octet *octet,
                                 int entry, bool slopes, bool mixed) {
    qn_pack_index type = qn_pack_index_of(1);
    qn_pack x = qn_pack_of(0), y = x, z = x, slope = x;
    QN_EACH_LANE(lane) {
        const int64_t place = md_place_of(octet, entry + lane);
        qn_pack_lane(x, lane) = stage->x[3 * place];
        qn_pack_lane(y, lane) = stage->y[3 * place];
        qn_pack_lane(z, lane) = stage->z[3 * place];
        if (slopes) qn_pack_lane(slope, lane) = stage->value[place];
        if (mixed) qn_pack_lane(type, lane) = stage->type[place];
    }
    atom->of.type_j = type;
    atom->of.slope_j = slope;
    const md_vectors d = {atom->x[0] - x, atom->x[1] - y, atom->x[2] - z};
    return d;
}

#if QN_PASS_CUDA
#define EACH_PACK(n) QN_UNROLL(8) for (int n = 0; (n) < MD_OCTET; (n) += QN_PACK)
#else
#define EACH_PACK(n) QN_UNROLL(1) for (int n = 0; (n) < MD_OCTET; (n) += QN_PACK)
#endif

/* Gives the atom's force in every lane, and adds to the tally, unless NULL. */
QN_KERNEL_INLINE md_vectors sum_force(const brick_args *k, md_variant variant,
                                      const md_stage *stage, visitor *atom, md_tally *tally) {
    md_vectors sum = {0};
    md_lane_tally lanes = {0};
    for (unsigned first = 0; first < atom->self.neighbors; first += MD_OCTET) {
        const md_octet octet = next_octet(k, atom, first);
        EACH_PACK(m) {
            const md_vectors d =
                meet(stage, atom, &octet, m, variant.style == MD_STYLE_EAM, variant.mixed);
            const md_pair_terms terms =
                md_pair_at(&k->field, &k->field.eam, variant, &atom->of, md_square(d));
            sum = md_add_scaled(sum, terms.fpair, d);
            if (tally) md_tally_pairs(&lanes, terms, d);
        }
    }
    return md_finish_atom(md_force_unit(&k->field, variant), sum, &lanes, tally);
}

/* What a move will read, which then arrives while the force is summed. */
QN_KERNEL_INLINE void ask_for_motion(const md_atom_arrays *atoms, int32_t slot) {
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) qn_prefetch(&qn_at(atoms->v, slot, axis));
    qn_prefetch(&qn_at(atoms->type, slot));
}

/* Moves the residents on if there is a `next_x`, and else stores their forces. */
QN_KERNEL_INLINE void brick_forces(const brick_args *k, qn_team *team, md_pair_style style,
                                   bool mixed, md_tally *tally) {
    const md_variant variant = {style, mixed, true};
    const bool eam = style == MD_STYLE_EAM;
    const int residents = qn_at(k->list.sizes, team->league_rank).residents;
    const md_stage stage = stage_brick(k, team, eam, mixed);
    for (int n = team->rank; n < residents; n += team->size) {
        visitor atom = visit(k, &stage, md_brick_row(&k->list, team->league_rank, n), eam, mixed);
        const bool moves = !tally && k->next_x.data;
        if (moves) ask_for_motion(&k->atoms, atom.self.slot);
        const md_vectors f = sum_force(k, variant, &stage, &atom, tally);
        const md_vectors x = {qn_pack_of(atom.x[0]), qn_pack_of(atom.x[1]), qn_pack_of(atom.x[2])};
        const md_slots slot = md_one_slot(atom.self.slot);
        if (moves)
            md_verlet_fused(&k->verlet, &k->atoms, slot, x, f, &k->next_x);
        else
            md_store_vectors(&k->atoms.f, slot, f);
    }
}

#endif
