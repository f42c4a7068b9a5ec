/* The CPU's product: each thread's tiles, and then the slots. */
#include "operators/tensor/cpu.h"

#include <quern/native.h>

typedef struct {
    const fem_tensor_operator *tensor;
    fem_tensor_product product;
    int16_t in_cube[FEM_MAX_NODES_1D * FEM_MAX_NODES_1D * FEM_MAX_NODES_1D]; /* of each node */
} sweep;

/* ---- Between the vectors and a tile's spots, for one component ---- */

static void zero_fixed(const sweep *job, const fem_tile *tile, double *at_spots) {
    if (job->product.unconstrained) return;
    for (int64_t i = tile->first_fixed; i < tile[1].first_fixed; i++)
        at_spots[qn_at(job->tensor->cpu->fixed, i)] = 0;
}

static void read_tile(const sweep *job, const fem_tile *tile, int component, double *values,
                      double *sums) {
    const fem_cpu_plan *plan = job->tensor->cpu;
    const int32_t *nodes = plan->nodes.data + tile->first_node;
    const uint16_t *spots = plan->spots.data + tile->first_node;
    const int64_t count = tile[1].first_node - tile->first_node;
    const double *in =
        job->product.in.data + component * job->tensor->data.restriction.component_stride;
    QN_UNROLL(4)
    for (int64_t i = 0; i < count; i++) {
        QN_STAY_SCALAR();
        values[spots[i]] = in[nodes[i]];
    }
    values[count] = 0; /* the spare spot */
    zero_fixed(job, tile, values);
    memset(sums, 0, (size_t)(count + 1) * sizeof *sums);
}

static void write_tile(const sweep *job, const fem_tile *tile, int component, double *sums) {
    const fem_cpu_plan *plan = job->tensor->cpu;
    const int32_t *nodes = plan->nodes.data + tile->first_node;
    const uint16_t *spots = plan->spots.data + tile->first_node;
    const int64_t guests = tile[1].first_slot - tile->first_slot;
    const int64_t at_home = tile[1].first_node - tile->first_node - guests;
    double *out =
        job->product.out.data + component * job->tensor->data.restriction.component_stride;
    double *slots = plan->slots.data + component * plan->slots.stride[0] + tile->first_slot;
    zero_fixed(job, tile, sums);
    QN_UNROLL(4)
    for (int64_t i = 0; i < at_home; i++) {
        QN_STAY_SCALAR();
        out[nodes[i]] = sums[spots[i]];
    }
    QN_UNROLL(4)
    for (int64_t i = 0; i < guests; i++) {
        QN_STAY_SCALAR();
        slots[i] = sums[spots[at_home + i]];
    }
}

/* ---- Between those and a pack's cube ---- */

static void gather(const sweep *job, const uint16_t *row, const double *values, qn_pack *cube) {
    const int64_t places = job->tensor->cpu->rows.extent[1];
    for (int64_t a = 0; a < places; a++, row += QN_PACK) {
        qn_pack found = {0};
        if (row[0] >= FEM_RUN) {
            found = qn_pack_load(values + (row[0] - FEM_RUN));
        } else {
            QN_EACH_LANE(lane) qn_pack_lane(found, lane) = values[row[lane]];
        }
        cube[job->in_cube[a]] = found;
    }
}

static void scatter(const sweep *job, const uint16_t *row, const qn_pack *cube, double *sums) {
    const int64_t places = job->tensor->cpu->rows.extent[1];
    for (int64_t a = 0; a < places; a++, row += QN_PACK) {
        const qn_pack *share = cube + job->in_cube[a];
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
static double multiply_tile(const sweep *job, const fem_tile *tile, double *values,
                            fem_pack_work *work) {
    const fem_cpu_plan *plan = job->tensor->cpu;
    const int components = job->tensor->data.components;
    const int64_t room = plan->spot_room;
    double *sums = values + components * room;
    for (int c = 0; c < components; c++)
        read_tile(job, tile, c, values + c * room, sums + c * room);
    qn_pack energy = qn_pack_of(0);
    for (int64_t pack = tile->first_pack; pack < tile[1].first_pack; pack++) {
        const uint16_t *rows = &qn_at(plan->rows, pack, 0, 0);
        fem_pack_begin(work, pack);
        for (int c = 0; c < components; c++) {
            gather(job, rows, values + c * room, work->values);
            fem_pack_multiply(work);
            scatter(job, rows, work->values, sums + c * room);
        }
        energy += qn_pack_keep(qn_mask_of_bits(qn_at(plan->counted, pack)), work->energy);
    }
    for (int c = 0; c < components; c++) write_tile(job, tile, c, sums + c * room);
    return qn_pack_sum(energy);
}

/* Moves a cut between two threads' guests up, so that it does not part a node's slots. */
static int64_t start_of_node(const fem_cpu_plan *plan, int64_t cut) {
    while (cut > 0 && cut < plan->guests.extent[0] &&
           qn_at(plan->guests, cut) == qn_at(plan->guests, cut - 1))
        cut++;
    return cut;
}

static void add_slots(const sweep *job, const qn_team *team) {
    const fem_tensor_data *data = &job->tensor->data;
    const fem_cpu_plan *plan = job->tensor->cpu;
    const qn_span share = qn_even_share(plan->guests.extent[0], team->rank, team->size);
    const int64_t begin = start_of_node(plan, share.begin), end = start_of_node(plan, share.end);
    for (int c = 0; c < data->components; c++) {
        double *out = job->product.out.data + c * data->restriction.component_stride;
        const double *slots = plan->slots.data + c * plan->slots.stride[0];
        QN_UNROLL(4)
        for (int64_t i = begin; i < end; i++)
            out[qn_at(plan->guests, i)] += slots[qn_at(plan->guest_slots, i)];
    }
}

static void sweep_tiles(void *context, qn_team *team) {
    const sweep *job = context;
    const fem_tensor_operator *tensor = job->tensor;
    const fem_cpu_plan *plan = tensor->cpu;
    const int64_t tiles = plan->tiles.extent[0] - 1;
    double *scratch = &qn_at(plan->scratch, team->rank, 0);
    fem_pack_work work =
        fem_pack_work_in(tensor, scratch + 2 * plan->spot_room * tensor->data.components);
    QN_TEAM_FOR(team, t, 0, tiles) {
        qn_at(tensor->energies, t) = multiply_tile(job, &qn_at(plan->tiles, t), scratch, &work);
    }
    qn_team_barrier(team);
    add_slots(job, team);
    if (team->rank > 0 || !job->product.energy) return;
    double energy = 0;
    for (int64_t t = 0; t < tiles; t++) energy += qn_at(tensor->energies, t);
    *job->product.energy = energy;
}

qn_status fem_tensor_cpu(const fem_tensor_operator *tensor, fem_tensor_product product) {
    const int nodes = tensor->basis.nodes, points = tensor->basis.points;
    sweep job = {.tensor = tensor, .product = product};
    for (int z = 0, a = 0; z < nodes; z++)
        for (int y = 0; y < nodes; y++)
            for (int x = 0; x < nodes; x++)
                job.in_cube[a++] = (int16_t)(x + y * points + z * fem_plane_step(points));
    return qn_host_threads(tensor->space->exec, "tuned_tensor", sweep_tiles, &job);
}
