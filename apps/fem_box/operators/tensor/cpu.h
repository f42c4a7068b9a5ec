/* The tensor operator's tuned form for the CPU.
 *
 * A thread takes a tile of consecutive elements. It copies their nodes' values to an array that
 * stays in its cache, works through the elements a pack at a time, and sums their shares in a
 * second such array. The first tile that has a node is its home and writes its sum to the vector,
 * and later tiles add theirs. Where the home is another thread's, they leave them in slots, which
 * are added afterwards. Either way a node's sums are added in the order of the tiles, so the bits
 * do not depend on the number of threads. A thread's consecutive tiles are a part. */
#ifndef FEM_OPERATORS_TENSOR_CPU_H
#define FEM_OPERATORS_TENSOR_CPU_H

#include "operators/tensor/tensor.h"

/* ---- The tiles: cpu_plan.c ---- */

/* A tile gives its nodes numbers of its own, which it calls spots. A row has the spots of the same
 * node of each element of a pack. If they are consecutive, the first is marked as a run. */
enum { FEM_RUN = 1 << 15 };

/* How far down the list of nodes a product looks. The list ends with so many zeros. */
enum { FEM_NODES_AHEAD = 256 };

/* A node's home is this tile, an earlier one of the same part, or one of another part. */
typedef enum { FEM_HOME, FEM_GUEST, FEM_STRANGER, FEM_TIES } fem_node_tie;

typedef struct {
    int64_t first_node, first_slot, first_fixed; /* in the plan's lists */
    int32_t nodes[FEM_TIES];
} fem_tile;

QN_DECLARE_VIEWS(fem, tile, fem_tile);

enum { FEM_MOST_PLACES = FEM_MAX_NODES_1D * FEM_MAX_NODES_1D * FEM_MAX_NODES_1D };

struct fem_cpu_plan {
    int parts; /* one for each thread */
    int64_t tile_packs;
    int16_t row_of[FEM_MOST_PLACES];  /* each place in the element-to-node table */
    int16_t in_cube[FEM_MOST_PLACES]; /* where each row's node is in a pack's values */

    fem_tile_1d tiles; /* and an empty one after them */
    qn_u16_3d rows;    /* (pack, row, lane); a lane with no element has a spare spot */
    qn_u8_1d counted;  /* for each pack, a bit for each element whose energy this rank counts */
    qn_i32_1d nodes;   /* each tile's, by their tie */
    qn_u16_1d spots;   /* of those */
    qn_u16_1d fixed;   /* the spots of each tile's Dirichlet nodes */

    qn_f64_2d slots;       /* (component, slot) */
    qn_u32_1d strangers;   /* the node of each slot, sorted */
    qn_i32_1d their_slots; /* in the same order */

    int64_t spot_room; /* doubles in an array that can hold any tile */
    qn_f64_2d scratch; /* (part, two such arrays for each component and then a fem_pack_work's) */
};

static inline qn_span fem_tiles_of(const fem_cpu_plan *plan, int64_t part) {
    return qn_even_share(plan->tiles.extent[0] - 1, part, plan->parts);
}

static inline qn_span fem_packs_of(const fem_cpu_plan *plan, int64_t tile) {
    return (qn_span){tile * plan->tile_packs,
                     QN_MIN((tile + 1) * plan->tile_packs, plan->rows.extent[0])};
}

static inline int64_t fem_tile_nodes(const fem_tile *tile) {
    return tile->nodes[FEM_HOME] + tile->nodes[FEM_GUEST] + tile->nodes[FEM_STRANGER];
}

/* About the most bytes that a plan takes, for so many elements and nodes of a mesh. */
double fem_cpu_plan_bytes(const fem_mesh_spec *spec, int components, int threads, double elements,
                          double nodes);

/* ---- A pack of elements: cpu_pack.c ---- */

/* Fetches the geometry of the next pack a little at a time, so that memory is busy throughout. */
typedef struct {
    const char *next;
    int64_t step;
    int fetches; /* for each line of points */
} fem_lookahead;

/* What a thread keeps from pack to pack. */
typedef struct {
    const fem_tensor_operator *tensor;
    const double *geometry;     /* the stored factors, or else the corners */
    int64_t stride;             /* of those, for a pack */
    qn_pack *values, *slopes_z; /* cubes of points; the nodes take a corner of the first */
    qn_pack *slopes_y;          /* a plane */
    qn_pack *recomputed;        /* factors */
    const qn_pack *factors;
    fem_lookahead ahead;
    qn_pack energy; /* summed over the calls for a pack */
} fem_pack_work;

/* In packs. An odd step keeps a column's points out of each other's cache sets. */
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
