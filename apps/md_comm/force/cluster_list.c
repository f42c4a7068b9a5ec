/* Builds the lists of the tuned CPU engine. */
#include <quern/native.h>

#include "force/cluster.h"

/* The clusters that may hold neighbours of one cluster's atoms. It counts on when it is full. */
typedef struct {
    int32_t *slot;
    int64_t count, room;
} candidates;

/* What a build found that it needs: entries for each slot, and for one cluster. */
typedef struct {
    md_state *md;
    int64_t next_column;
    int64_t room, candidates, entries;
} build_job;

QN_INLINE void add_candidates(candidates *found, int32_t begin, int32_t end) {
    if (begin >= end) return;
    for (int32_t j = begin - begin % SIMD_WIDTH; j < end; j += SIMD_WIDTH) {
        if (found->count < found->room) found->slot[found->count] = j;
        found->count++;
    }
}

/* A pair of owned atoms belongs to the one in the lower slot, and a ghost to the owned atom. */
static void find_candidates(const md_state *md, int cx, int cy, int32_t first, int32_t end,
                            candidates *found) {
    const md_grid *grid = &md->cells.grid;
    const qn_f64_2d x = md->atoms.now.x;
    double lo[3], hi[3];
    for (int axis = 0; axis < 3; axis++) {
        lo[axis] = hi[axis] = qn_at(x, first, axis);
        for (int32_t i = first + 1; i < end; i++) {
            lo[axis] = QN_MIN(lo[axis], qn_at(x, i, axis));
            hi[axis] = QN_MAX(hi[axis], qn_at(x, i, axis));
        }
    }

    found->count = 0;
    for (int nx = cx - grid->reach; nx <= cx + grid->reach; nx++) {
        for (int ny = cy - grid->reach; ny <= cy + grid->reach; ny++) {
            const md_heights near = md_cells_near(grid, nx, ny, lo, hi);
            const int column = md_column_cell(grid, nx, ny);
            const int below = column + near.below, above = column + near.above;
            add_candidates(found, QN_MAX(grid->owned.data[below], first + SIMD_WIDTH),
                           grid->owned.data[above]);
            add_candidates(found, grid->ghosts.data[below], grid->ghosts.data[above]);
        }
    }
}

/* Writes atom i's entries from `cluster` and `mask` on, and counts them. Every candidate is
 * written, and kept only if its mask is not empty, so there must be room for all and one more. */
QN_INLINE int32_t list_atom(const md_state *md, bool mixed, int32_t i, const candidates *found,
                            int32_t *restrict cluster, uint8_t *restrict mask) {
    const md_rows x = md_rows_of(md->atoms.now.x);
    const int32_t *type = md->atoms.now.type.data, *slot = found->slot;
    const md_vectors atom = md_spread(x, i);
    const simd alike = simd_all(md->field.alike[MD_LIST2]);
    const int64_t candidate_count = found->count;

    int64_t count = 0, j = i - i % SIMD_WIDTH;
    unsigned allowed = ~1U << i % SIMD_WIDTH;
    for (int64_t n = 0; n <= candidate_count; n++) {
        const simd list2 = mixed ? md_constants(&md->field, MD_LIST2, type[i], type + j) : alike;
        const unsigned near = allowed & simd_at_most(md_square(md_offsets(atom, x, j)), list2);
        cluster[count] = (int32_t)j;
        mask[count] = (uint8_t)near;
        count += near != 0;
        j = slot[n];
        allowed = ~0U;
    }
    return (int32_t)count;
}

/* Rows of a thread's scratch during a build: the candidates, and entries that may not fit. */
enum { BUILD_ROWS = 3 };

static void list_column(build_job *job, int cx, int cy, double *scratch) {
    const md_state *md = job->md;
    const md_grid *grid = &md->cells.grid;
    const md_cluster_list *list = &md->lists.clusters;
    const md_column column = md_column_at(md, cx, cy);
    const int32_t atoms_end = grid->owned.data[md_column_cell(grid, cx, cy) + grid->size[2]];
    const int64_t slots = column.end - column.begin, limit = column.entry + slots * list->room;
    const int64_t row = list->scratch.extent[1] / BUILD_ROWS;
    candidates found = {.slot = (int32_t *)scratch, .room = row - 1};
    int32_t *spare_cluster = (int32_t *)(scratch + row);
    uint8_t *spare_mask = (uint8_t *)(scratch + 2 * row);

    int64_t entry = column.entry, most_candidates = 0, most_entries = 0;
    for (int32_t first = column.begin; first < column.end; first += SIMD_WIDTH) {
        const int32_t end = QN_MIN(first + SIMD_WIDTH, atoms_end);
        find_candidates(md, cx, cy, first, end, &found);
        most_candidates = QN_MAX(most_candidates, found.count + 1);
        if (found.count > found.room) continue;

        const int64_t first_entry = entry;
        for (int32_t i = first; i < end; i++) {
            const bool roomy = entry + found.count < limit;
            int32_t *cluster = roomy ? list->cluster.data + entry : spare_cluster;
            uint8_t *mask = roomy ? list->mask.data + entry : spare_mask;
            const int32_t count = md->field.kind == MD_LJ_MIXED
                                      ? list_atom(md, true, i, &found, cluster, mask)
                                      : list_atom(md, false, i, &found, cluster, mask);
            if (!roomy && count > 0 && entry + count <= limit) {
                memcpy(list->cluster.data + entry, cluster, count * sizeof *cluster);
                memcpy(list->mask.data + entry, mask, count);
            }
            list->count.data[i] = count;
            entry += count;
        }
        most_entries = QN_MAX(most_entries, entry - first_entry);
    }
    for (int32_t i = atoms_end; i < column.end; i++) list->count.data[i] = 0;

    if (slots == 0) return;
    qn_atomic_max(&job->room, qn_ceil_div(entry - column.entry, slots));
    qn_atomic_max(&job->candidates, most_candidates);
    qn_atomic_max(&job->entries, most_entries);
}

static void list_columns(void *context, qn_team *team) {
    build_job *job = context;
    const md_grid *grid = &job->md->cells.grid;
    double *scratch = &qn_at(job->md->lists.clusters.scratch, team->rank, 0);
    const int64_t nx = grid->size[0] - 2 * grid->reach, ny = grid->size[1] - 2 * grid->reach;
    for (int64_t n; (n = qn_atomic_add(&job->next_column, (int64_t)1)) < nx * ny;)
        list_column(job, grid->reach + (int)(n / ny), grid->reach + (int)(n % ny), scratch);
}

static qn_status reserve_scratch(md_state *md, int64_t length) {
    qn_f64_2d *scratch = &md->lists.clusters.scratch;
    if (scratch->extent[1] >= length) return QN_OK;
    qn_view_free(md->exec, scratch);
    return qn_view_create(md->exec, scratch, "cluster scratch", QN_DEVICE,
                          qn_exec_threads(md->exec), qn_round_up(length + length / 2, 16));
}

static qn_status reserve_entries(md_state *md) {
    md_cluster_list *list = &md->lists.clusters;
    const int64_t needed = md->atoms.slots * list->room, entries = needed + needed / 16;
    if (list->cluster.extent[0] >= needed) return QN_OK;
    qn_view_free(md->exec, &list->cluster);
    qn_view_free(md->exec, &list->mask);
    QN_TRY(qn_view_create(md->exec, &list->cluster, "listed clusters", QN_UNINITIALIZED, entries));
    return qn_view_create(md->exec, &list->mask, "listed masks", QN_UNINITIALIZED, entries);
}

qn_status md_build_clusters(md_state *md) {
    md_cluster_list *list = &md->lists.clusters;
    QN_TRY(qn_view_reserve(md->exec, &list->count, md->atoms.slots));
    QN_TRY(reserve_scratch(md, BUILD_ROWS));
    list->fresh = true;
    build_job job;
    bool complete;
    do {
        job = (build_job){.md = md};
        QN_TRY(reserve_entries(md));
        QN_TRY(qn_host_threads(md->exec, "md_list_clusters", list_columns, &job));
        complete = job.room <= list->room && BUILD_ROWS * job.candidates <= list->scratch.extent[1];
        if (job.room > list->room) list->room = job.room + job.room / 3;
        QN_TRY(reserve_scratch(md, BUILD_ROWS * job.candidates));
    } while (!complete);

    if (md->field.kind != MD_EAM) return QN_OK;
    QN_TRY(qn_view_reserve(md->exec, &md->lists.slope, md->atoms.all_slots));
    return reserve_scratch(md, MD_EAM_SCRATCH_ROWS * (job.entries + 2) * SIMD_WIDTH);
}

qn_status md_count_cluster_pairs(md_state *md, int64_t *halves) {
    const md_grid *grid = &md->cells.grid;
    const md_cluster_list *list = &md->lists.clusters;
    *halves = 0;
    for (int cx = 0; cx < grid->size[0]; cx++) {
        for (int cy = 0; cy < grid->size[1]; cy++) {
            md_column column = md_column_at(md, cx, cy);
            for (int32_t i = column.begin; i < column.end; i++)
                for (int32_t n = 0; n < list->count.data[i]; n++)
                    *halves += (int64_t)2 * __builtin_popcount(list->mask.data[column.entry++]);
        }
    }
    return QN_OK;
}
