/* The CPU's product: each thread's tiles, and then the slots. */
#include "operators/tensor/cpu.h"

#include <quern/native.h>

enum { ROWS_AHEAD = 128, GROUP = 4 };

typedef struct {
    const fem_tensor_operator *tensor;
    fem_tensor_product product;
} sweep;

/* ---- Between the vectors and a tile's spots, for one component ---- */

static void zero_fixed(const sweep *job, const fem_tile *tile, double *at_spots) {
    if (job->product.unconstrained) return;
    for (int64_t i = tile->first_fixed; i < tile[1].first_fixed; i++)
        at_spots[qn_at(job->tensor->cpu->fixed, i)] = 0;
}

/* From a vector to the spots, or back. */
typedef enum { READ, WRITE, ADD } node_move;

QN_INLINE void move_node(node_move move, const double *from, double *to, int64_t node,
                         int64_t spot) {
    QN_STAY_SCALAR();
    if (move == READ)
        to[spot] = from[node];
    else
        to[node] = move == ADD ? to[node] + from[spot] : from[spot];
}

/* The hardware does not foresee these accesses in time. Neighbours in the list mostly share a line
 * of the cache, so only one of a group is fetched. */
QN_INLINE void move_nodes(node_move move, const fem_cpu_plan *plan, int64_t first, int64_t count,
                          const double *from, double *to) {
    const int32_t *nodes = plan->nodes.data + first;
    const uint16_t *spots = plan->spots.data + first;
    int64_t i = 0;
    for (; i + GROUP <= count; i += GROUP) {
        __builtin_prefetch((move == READ ? from : to) + nodes[i + FEM_NODES_AHEAD]);
        if (move == READ) {
            __builtin_prefetch(nodes + i + 2 * FEM_NODES_AHEAD);
            __builtin_prefetch(spots + i + 2 * FEM_NODES_AHEAD);
        }
        QN_UNROLL(4)
        for (int g = 0; g < GROUP; g++) move_node(move, from, to, nodes[i + g], spots[i + g]);
    }
    for (; i < count; i++) move_node(move, from, to, nodes[i], spots[i]);
}

QN_OUTLINED void read_tile(const sweep *job, const fem_tile *tile, int component, double *values,
                           double *sums) {
    const int64_t count = fem_tile_nodes(tile);
    const double *in =
        job->product.in.data + component * job->tensor->data.restriction.component_stride;
    move_nodes(READ, job->tensor->cpu, tile->first_node, count, in, values);
    values[count] = 0; /* the spare spot */
    zero_fixed(job, tile, values);
    memset(sums, 0, (size_t)(count + 1) * sizeof *sums);
}

QN_OUTLINED void write_tile(const sweep *job, const fem_tile *tile, int component, double *sums) {
    const fem_cpu_plan *plan = job->tensor->cpu;
    const int64_t guests = tile->first_node + tile->nodes[FEM_HOME];
    const int64_t strangers = guests + tile->nodes[FEM_GUEST];
    double *out =
        job->product.out.data + component * job->tensor->data.restriction.component_stride;
    zero_fixed(job, tile, sums);
    move_nodes(WRITE, plan, tile->first_node, tile->nodes[FEM_HOME], sums, out);
    move_nodes(ADD, plan, guests, tile->nodes[FEM_GUEST], sums, out);
    for (int64_t i = 0; i < tile->nodes[FEM_STRANGER]; i++) {
        QN_STAY_SCALAR();
        qn_at(plan->slots, component, tile->first_slot + i) =
            sums[qn_at(plan->spots, strangers + i)];
    }
}

/* ---- Between those and a pack's cube ---- */

QN_OUTLINED void gather(const fem_cpu_plan *plan, const uint16_t *row, const double *values,
                        qn_pack *cube) {
    const int64_t places = plan->rows.extent[1];
    for (int64_t a = 0; a < places; a++, row += QN_PACK) {
        __builtin_prefetch(row + ROWS_AHEAD * QN_PACK);
        qn_pack found = {0};
        if (row[0] >= FEM_RUN) {
            found = qn_pack_load(values + (row[0] - FEM_RUN));
        } else {
            QN_EACH_LANE(lane) qn_pack_lane(found, lane) = values[row[lane]];
        }
        cube[plan->in_cube[a]] = found;
    }
}

QN_OUTLINED void scatter(const fem_cpu_plan *plan, const uint16_t *row, const qn_pack *cube,
                         double *sums) {
    const int64_t places = plan->rows.extent[1];
    for (int64_t a = 0; a < places; a++, row += QN_PACK) {
        const qn_pack *share = cube + plan->in_cube[a];
        if (row[0] >= FEM_RUN) {
            double *run = sums + (row[0] - FEM_RUN);
            qn_pack_store(run, qn_pack_load(run) + *share);
        } else {
            QN_EACH_LANE(lane) sums[row[lane]] += qn_pack_lane(*share, lane);
        }
    }
}

/* ---- The sweep ---- */

/* Gives the tile's energy. */
static double multiply_tile(const sweep *job, int64_t t, double *values, fem_pack_work *work) {
    const fem_cpu_plan *plan = job->tensor->cpu;
    const fem_tile *tile = &qn_at(plan->tiles, t);
    const qn_span packs = fem_packs_of(plan, t);
    const int components = job->tensor->data.components;
    const int64_t room = plan->spot_room;
    double *sums = values + components * room;
    for (int c = 0; c < components; c++)
        read_tile(job, tile, c, values + c * room, sums + c * room);
    qn_pack energy = qn_pack_of(0);
    for (int64_t pack = packs.begin; pack < packs.end; pack++) {
        const uint16_t *rows = &qn_at(plan->rows, pack, 0, 0);
        fem_pack_begin(work, pack);
        for (int c = 0; c < components; c++) {
            gather(plan, rows, values + c * room, work->values);
            fem_pack_multiply(work);
            scatter(plan, rows, work->values, sums + c * room);
        }
        energy += qn_pack_keep(qn_mask_of_bits(qn_at(plan->counted, pack)), work->energy);
    }
    for (int c = 0; c < components; c++) write_tile(job, tile, c, sums + c * room);
    return qn_pack_sum(energy);
}

/* Moves a cut between two threads' slots up, so that it does not divide a node's. */
static int64_t start_of_node(const fem_cpu_plan *plan, int64_t cut) {
    while (cut > 0 && cut < plan->strangers.extent[0] &&
           qn_at(plan->strangers, cut) == qn_at(plan->strangers, cut - 1))
        cut++;
    return cut;
}

static void add_slots(const sweep *job, const qn_team *team) {
    const fem_tensor_data *data = &job->tensor->data;
    const fem_cpu_plan *plan = job->tensor->cpu;
    const qn_span share = qn_even_share(plan->strangers.extent[0], team->rank, team->size);
    const int64_t begin = start_of_node(plan, share.begin), end = start_of_node(plan, share.end);
    for (int c = 0; c < data->components; c++) {
        double *out = job->product.out.data + c * data->restriction.component_stride;
        const double *slots = plan->slots.data + c * plan->slots.stride[0];
        QN_UNROLL(4)
        for (int64_t i = begin; i < end; i++)
            out[qn_at(plan->strangers, i)] += slots[qn_at(plan->their_slots, i)];
    }
}

static void sweep_tiles(void *context, qn_team *team) {
    const sweep *job = context;
    const fem_tensor_operator *tensor = job->tensor;
    const fem_cpu_plan *plan = tensor->cpu;
    const int64_t tiles = plan->tiles.extent[0] - 1;
    QN_TEAM_FOR(team, part, 0, plan->parts) {
        double *scratch = &qn_at(plan->scratch, part, 0);
        fem_pack_work work =
            fem_pack_work_in(tensor, scratch + 2 * plan->spot_room * tensor->data.components);
        const qn_span mine = fem_tiles_of(plan, part);
        for (int64_t t = mine.begin; t < mine.end; t++)
            qn_at(tensor->energies, t) = multiply_tile(job, t, scratch, &work);
    }
    qn_team_barrier(team);
    add_slots(job, team);
    if (team->rank > 0 || !job->product.energy) return;
    double energy = 0;
    for (int64_t t = 0; t < tiles; t++) energy += qn_at(tensor->energies, t);
    *job->product.energy = energy;
}

qn_status fem_tensor_cpu(const fem_tensor_operator *tensor, fem_tensor_product product) {
    sweep job = {tensor, product};
    return qn_host_threads(tensor->space->exec, "tuned_tensor", sweep_tiles, &job);
}
