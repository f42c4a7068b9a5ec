/* A team takes one component of a pack of elements. A fine node goes with the first of its elements
 * on its owner, since all of them interpolate to the same value there. */
#include "solvers/p_transfer.h"

#include <quern/kernel.h>

typedef struct {
    fem_restriction fine, coarse;
    int from, to;                                       /* nodes along an edge */
    double matrix[FEM_MAX_NODES_1D * FEM_MAX_NODES_1D]; /* `to` rows of `from` */
    qn_const_f64_1d in, subtracted;
    qn_f64_1d out;
} transfer_fields;

typedef transfer_fields p_restrict_args, p_prolong_args;
QN_DECLARE_KERNEL(p_restrict);
QN_DECLARE_KERNEL(p_prolong);

/* Packs in each of the two cubes that the contractions go back and forth between. */
QN_INLINE int64_t cube_volume(const transfer_fields *k, int side) {
    const int64_t larger = QN_MAX(k->from, k->to), smaller = QN_MIN(k->from, k->to);
    return larger * larger * ((side == 0) == (k->from > k->to) ? larger : smaller);
}

typedef struct {
    int64_t first, component;
    int lanes; /* that have an element */
    double *matrix, *cubes[2];
} transfer_work;

QN_KERNEL_INLINE transfer_work start_transfer(const transfer_fields *k, qn_team *team) {
    const uint32_t components = (uint32_t)k->fine.slots.extent[0];
    const int64_t entries = (int64_t)k->from * k->to;
    transfer_work work;
    work.first = (int64_t)((uint32_t)team->league_rank / components) * QN_PACK;
    work.component = (uint32_t)team->league_rank % components;
    work.lanes = (int)QN_MIN(k->fine.elements - work.first, (int64_t)QN_PACK);
    work.matrix = qn_team_scratch(team, double, entries);
    work.cubes[0] = qn_team_scratch(team, double, cube_volume(k, 0) * QN_PACK);
    work.cubes[1] = qn_team_scratch(team, double, cube_volume(k, 1) * QN_PACK);
    QN_TEAM_FOR(team, i, 0, entries) work.matrix[i] = k->matrix[i];
    return work;
}

/* From the first cube to the second. Each step contracts the slowest axis and makes it the fastest,
 * so after three they are in their old order. */
QN_KERNEL_INLINE void change_order(const transfer_fields *k, const qn_team *team,
                                   const transfer_work *work) {
    FEM_EACH_AXIS(step) {
        const int64_t lines = (int64_t)(step < 2 ? k->from : k->to) * (step < 1 ? k->from : k->to);
        const double *in = work->cubes[step % 2];
        qn_team_barrier(team);
        QN_TEAM_FOR(team, line, 0, lines) {
            const double *entry = work->matrix;
            for (int i = 0; i < k->to; i++) {
                qn_pack sum = qn_pack_of(0);
                for (int j = 0; j < k->from; j++)
                    sum += *entry++ * qn_pack_load(in + (j * lines + line) * QN_PACK);
                qn_pack_store(work->cubes[1 - step % 2] + (line * k->to + i) * QN_PACK, sum);
            }
        }
    }
    qn_team_barrier(team);
}

QN_KERNEL_INLINE double *values_at(const fem_restriction *side, double *cube, int64_t place) {
    return cube + (int64_t)qn_fetch(side->lexicographic, place) * QN_PACK;
}

QN_KERNEL_INLINE bool takes_fine_node(const transfer_fields *k, uint32_t entry) {
    return fem_entry_turn(entry) == 0 && !fem_entry_is_fixed(entry) &&
           fem_entry_node(entry) < k->fine.owned_nodes;
}

QN_TEAM_KERNEL(p_restrict, k, team) {
    const transfer_work work = start_transfer(k, team);
    QN_TEAM_FOR(team, place, 0, k->fine.entries.extent[1]) {
        double *values = values_at(&k->fine, work.cubes[0], place);
        qn_pack_store(values, qn_pack_of(0));
        for (int lane = 0; lane < work.lanes; lane++) {
            const uint32_t entry = qn_fetch(k->fine.entries, work.first + lane, place);
            const int64_t i = work.component * k->fine.component_stride + fem_entry_node(entry);
            if (takes_fine_node(k, entry))
                values[lane] = qn_fetch(k->in, i) - qn_fetch(k->subtracted, i);
        }
    }
    change_order(k, team, &work);
    double *out = k->out.data + work.component * k->coarse.component_stride;
    double *slots = k->coarse.slots.data + work.component * k->coarse.slots.stride[0];
    QN_TEAM_FOR(team, place, 0, k->coarse.entries.extent[1]) {
        const double *values = values_at(&k->coarse, work.cubes[1], place);
        for (int lane = 0; lane < work.lanes; lane++) {
            const uint32_t entry = qn_fetch(k->coarse.entries, work.first + lane, place);
            const int32_t slice = qn_fetch(k->coarse.slices, fem_entry_node(entry) / FEM_SLICE);
            *fem_share_place(entry, slice, out, slots) =
                fem_entry_is_fixed(entry) ? 0 : values[lane];
        }
    }
}

QN_TEAM_KERNEL(p_prolong, k, team) {
    const transfer_work work = start_transfer(k, team);
    QN_TEAM_FOR(team, place, 0, k->coarse.entries.extent[1]) {
        double *values = values_at(&k->coarse, work.cubes[0], place);
        qn_pack_store(values, qn_pack_of(0));
        for (int lane = 0; lane < work.lanes; lane++) {
            const uint32_t entry = qn_fetch(k->coarse.entries, work.first + lane, place);
            const int64_t i = work.component * k->coarse.component_stride + fem_entry_node(entry);
            if (!fem_entry_is_fixed(entry)) values[lane] = qn_fetch(k->in, i);
        }
    }
    change_order(k, team, &work);
    QN_TEAM_FOR(team, place, 0, k->fine.entries.extent[1]) {
        const double *values = values_at(&k->fine, work.cubes[1], place);
        for (int lane = 0; lane < work.lanes; lane++) {
            const uint32_t entry = qn_fetch(k->fine.entries, work.first + lane, place);
            const int64_t i = work.component * k->fine.component_stride + fem_entry_node(entry);
            if (takes_fine_node(k, entry)) qn_at(k->out, i) += values[lane];
        }
    }
}

#if QN_PASS_HOST

fem_p_transfer fem_p_transfer_between(fem_p_side fine, fem_p_side coarse) {
    const fem_tensor_basis basis = fem_tensor_basis_of(coarse.space->lattice.order, FEM_LOBATTO,
                                                       fine.space->lattice.order + 1);
    fem_p_transfer transfer = {.fine = fine, .coarse = coarse};
    for (int f = 0; f < basis.points; f++)
        for (int c = 0; c < basis.nodes; c++) transfer.value[f][c] = basis.value.of[f][c];
    return transfer;
}

static transfer_fields fields_of(const fem_p_transfer *transfer, bool down, qn_const_f64_1d in,
                                 qn_f64_1d out) {
    const int fine = transfer->fine.space->lattice.order + 1;
    const int coarse = transfer->coarse.space->lattice.order + 1;
    transfer_fields fields = {.fine = *transfer->fine.restriction,
                              .coarse = *transfer->coarse.restriction,
                              .from = down ? fine : coarse,
                              .to = down ? coarse : fine,
                              .in = in,
                              .out = out};
    for (int f = 0; f < fine; f++)
        for (int c = 0; c < coarse; c++)
            fields.matrix[down ? c * fine + f : f * coarse + c] = transfer->value[f][c];
    return fields;
}

static qn_shape league_of(const qn_exec *exec, const transfer_fields *k) {
    const int64_t width = fem_pack_width(exec), larger = QN_MAX(k->from, k->to);
    return qn_league(qn_ceil_div(k->fine.elements, width) * k->fine.slots.extent[0],
                     (int)QN_MIN(qn_team_size(exec, 1), qn_round_up(larger * larger, 32)), 1,
                     qn_scratch_bytes(double, (int64_t)k->from * k->to) +
                         qn_scratch_bytes(double, cube_volume(k, 0) * width) +
                         qn_scratch_bytes(double, cube_volume(k, 1) * width));
}

/* Only a fine node's owner has counted it, so the ghosts hold shares in either decomposition. */
qn_status fem_p_restrict(const fem_p_transfer *transfer, qn_const_f64_1d load,
                         qn_const_f64_1d product, qn_f64_1d coarse) {
    qn_exec *exec = transfer->fine.space->exec;
    transfer_fields fields = fields_of(transfer, true, load, coarse);
    fields.subtracted = product;
    QN_TRY(qn_launch_with(exec, p_restrict, league_of(exec, &fields), fields));
    QN_TRY(fem_restriction_add_shares(exec, transfer->coarse.restriction, coarse));
    return fem_space_collect(transfer->coarse.space, coarse);
}

qn_status fem_p_prolong(const fem_p_transfer *transfer, qn_f64_1d coarse, qn_f64_1d fine) {
    qn_exec *exec = transfer->fine.space->exec;
    const transfer_fields fields = fields_of(transfer, false, coarse.ro, fine);
    QN_TRY(fem_space_share(transfer->coarse.space, coarse));
    return qn_launch_with(exec, p_prolong, league_of(exec, &fields), fields);
}

#endif
