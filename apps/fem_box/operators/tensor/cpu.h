/* The tensor operator's tuned form for the CPU.
 *
 * A thread takes a tile of consecutive elements. It copies their nodes' values to an array that
 * stays in its cache, works through the elements a pack at a time, and sums their shares in a
 * second such array. The first tile that has a node is its home, and writes to the vector. To later
 * tiles the node is a guest, whose sum goes to a slot and is added afterwards. The tiles do not
 * depend on the number of threads, so neither do the bits. */
#ifndef FEM_OPERATORS_TENSOR_CPU_H
#define FEM_OPERATORS_TENSOR_CPU_H

#include "operators/tensor/tensor.h"

/* ---- The tiles: cpu_plan.c ---- */

/* A tile gives its nodes numbers of its own, which it calls spots. A row has the spots of the same
 * node of each element of a pack. If they are consecutive, the first is marked as a run. */
enum { FEM_RUN = 1 << 15 };

/* Ranges of the plan's lists end where the next tile's begin. */
typedef struct {
    int64_t first_pack, first_node, first_slot, first_fixed;
} fem_tile;

QN_DECLARE_VIEWS(fem, tile, fem_tile);

struct fem_cpu_plan {
    fem_tile_1d tiles; /* and one more, to end the last */
    qn_u16_3d rows; /* (pack, lexicographic node, lane); lanes with no element have a spare spot */
    qn_u8_1d counted; /* for each pack, a bit for each element whose energy this rank counts */
    qn_i32_1d nodes;  /* each tile's home nodes, and then its guests */
    qn_u16_1d spots;  /* of those */
    qn_u16_1d fixed;  /* the spots of each tile's Dirichlet nodes */

    qn_f64_2d slots;       /* (component, slot) */
    qn_u32_1d guests;      /* the node of each slot, sorted */
    qn_i32_1d guest_slots; /* in the same order */

    int64_t spot_room; /* doubles in an array that can hold any tile */
    qn_f64_2d
        scratch; /* (thread, its two such arrays for each component, then a fem_pack_work's) */
};

/* ---- A pack of elements: cpu_pack.c ---- */

/* Fetches the factors of the next pack a little at a time, so that memory is busy throughout. */
typedef struct {
    const char *next;
    int64_t step;
    int lines; /* of the cache, for each line of points */
} fem_lookahead;

/* What a thread keeps from pack to pack. */
typedef struct {
    const fem_tensor_operator *tensor;
    qn_pack *values, *slopes_z; /* cubes of points; the nodes take a corner of the first */
    qn_pack *slopes_y;          /* a plane */
    qn_pack *recomputed;        /* factors */
    const qn_pack *factors;
    fem_lookahead ahead;
    qn_pack energy; /* summed over the calls for a pack */
} fem_pack_work;

/* In packs. The gap keeps a column's points out of each other's cache sets. */
QN_INLINE int fem_plane_step(int points) {
    return points * points | 1;
}

/* The doubles that a fem_pack_work needs, and one that borrows as many, aligned to a pack. */
int64_t fem_pack_work_room(const fem_tensor_operator *tensor);
fem_pack_work fem_pack_work_in(const fem_tensor_operator *tensor, double *room);

/* Turns to a pack, for any number of components. */
void fem_pack_begin(fem_pack_work *work, int64_t pack);

/* Multiplies the values at the nodes by the elements' matrices, in place. */
void fem_pack_multiply(fem_pack_work *work);

#endif
