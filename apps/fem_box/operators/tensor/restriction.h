/* The way between a vector and its elements, made from the element-to-node table alone.
 *
 * No two elements write to the same place. The nodes are cut into slices of consecutive numbers. If
 * each node of a slice has one element, those write to the vector itself. Otherwise the slice has a
 * row of slots for each element that any of its nodes has, a node's elements take the rows in the
 * order of their numbers, and a second pass adds the rows. So the sums are repeatable, and with
 * nodes numbered by entity that pass streams through the shared nodes only. */
#ifndef FEM_OPERATORS_TENSOR_RESTRICTION_H
#define FEM_OPERATORS_TENSOR_RESTRICTION_H

#include <quern/pack.h>

#include "mesh/space.h"

QN_BEGIN_C

enum { FEM_SLICE = 128, FEM_MOST_SHARERS = 8, FEM_NODE_BITS = 28 };

/* All zeros is an empty restriction. */
typedef struct {
    int64_t elements, owned_nodes;
    int64_t component_stride; /* in a vector */
    qn_u32_2d entries;        /* (element, place in the table) */
    qn_i16_1d lexicographic;  /* the number of each place within its element */
    qn_i32_1d slices;         /* 16 times the first row, plus the count of rows */
    qn_i32_1d shared_slices;  /* those that have rows */
    qn_f64_2d slots;          /* (component, slot); those that no element has stay zero */
} fem_restriction;

/* An entry holds the node, then the element's turn among the node's, then a Dirichlet bit. */
QN_INLINE int32_t fem_entry_node(uint32_t entry) {
    return (int32_t)(entry & ((1U << FEM_NODE_BITS) - 1));
}
QN_INLINE int fem_entry_turn(uint32_t entry) {
    return (int)(entry >> FEM_NODE_BITS) & (FEM_MOST_SHARERS - 1);
}
QN_INLINE bool fem_entry_is_fixed(uint32_t entry) {
    return entry >> 31;
}

QN_INLINE int fem_slice_rows(int32_t slice) {
    return slice & 15;
}
QN_INLINE int64_t fem_slice_first_slot(int32_t slice) {
    return (int64_t)(slice >> 4) * FEM_SLICE;
}

/* Where an element writes its share of a node. `out` and `slots` are those of one component. */
QN_INLINE double *fem_share_place(uint32_t entry, int32_t slice, double *out, double *slots) {
    const uint32_t node = (uint32_t)fem_entry_node(entry);
    return fem_slice_rows(slice) == 0
               ? out + node
               : slots + fem_slice_first_slot(slice) +
                     ((uint32_t)fem_entry_turn(entry) * FEM_SLICE + node % FEM_SLICE);
}

/* Elements along a cut may be on two ranks. The one that owns the first node counts it in sums. */
QN_KERNEL_INLINE bool fem_counts_element(const fem_restriction *restriction, int64_t element) {
    return element < restriction->elements &&
           fem_entry_node(qn_fetch(restriction->entries, element, 0)) < restriction->owned_nodes;
}

/* A thread adds the rows of a whole slice on the CPU. On a GPU several share one. */
enum { FEM_GPU_SLICE_THREADS = 32 };

QN_KERNEL_INLINE void fem_add_slice(const fem_restriction *restriction, qn_f64_1d out,
                                    int64_t component, int64_t listed, int64_t thread) {
    enum {
        STEP = QN_PASS_CUDA ? (int)FEM_GPU_SLICE_THREADS : (int)QN_PACK,
        PACKS = FEM_SLICE / STEP
    };
    const int64_t number = qn_fetch(restriction->shared_slices, listed);
    const int32_t slice = qn_fetch(restriction->slices, number);
    const double *row = &qn_at(restriction->slots, component, fem_slice_first_slot(slice) + thread);
    double *to =
        &qn_at(out, component * restriction->component_stride + number * FEM_SLICE + thread);
    qn_pack sums[PACKS];
    QN_UNROLL(16)
    for (int64_t p = 0; p < PACKS; p++)
        sums[p] = qn_pack_load(row + p * STEP) + qn_pack_load(row + FEM_SLICE + p * STEP);
    for (int64_t turn = 2; turn < fem_slice_rows(slice); turn++) {
        QN_UNROLL(16)
        for (int64_t p = 0; p < PACKS; p++)
            sums[p] += qn_pack_load(row + turn * FEM_SLICE + p * STEP);
    }
    QN_UNROLL(16)
    for (int64_t p = 0; p < PACKS; p++) qn_pack_store(to + p * STEP, sums[p]);
}

/* Local. For a numbered space whose fixture has its tables. The caller frees *restriction, even
 * after a failure. */
qn_status fem_restriction_create(const fem_node_space *space,
                                 fem_restriction *restriction) QN_MUST_CHECK;
void fem_restriction_free(qn_exec *exec, fem_restriction *restriction);

/* Local. The second pass: completes `out` with the sums of the slots. */
qn_status fem_restriction_add_shares(qn_exec *exec, const fem_restriction *restriction,
                                     qn_f64_1d out) QN_MUST_CHECK;

QN_END_C

#endif
