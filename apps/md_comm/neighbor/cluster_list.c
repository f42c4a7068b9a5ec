/* Builds the half lists of clusters. */
#include <quern/native.h>

#include "neighbor/cluster.h"

/* The clusters that may hold neighbours of one cluster's atoms. It counts on when it is full. */
typedef struct {
    int32_t *slot;
    int64_t count, room;
} candidates;

/* What a build found that it needs: entries for each slot, and for one cluster. */
typedef struct {
    md_neighbor *lists;
    int64_t next_column;
    int64_t room, candidates, entries;
} build_job;

QN_INLINE void add_candidates(candidates *found, int32_t begin, int32_t end) {
    if (begin >= end) return;
    for (int32_t j = begin - begin % QN_PACK; j < end; j += QN_PACK) {
        if (found->count < found->room) found->slot[found->count] = j;
        found->count++;
    }
}

/* A pair of owned atoms belongs to the one in the lower slot, and a ghost to the owned atom. So
 * only ghosts count in the columns before the cluster's own. */
static void find_candidates(const md_neighbor *lists, int cx, int cy, int32_t first, int32_t end,
                            candidates *found) {
    const md_grid *grid = &lists->ghosts->cells.grid;
    const qn_f64_2d x = lists->sys->atoms.x;
    double lo[3], hi[3];
    for (int axis = 0; axis < 3; axis++) {
        lo[axis] = hi[axis] = qn_at(x, first, axis);
        for (int32_t i = first + 1; i < end; i++) {
            lo[axis] = QN_MIN(lo[axis], qn_at(x, i, axis));
            hi[axis] = QN_MAX(hi[axis], qn_at(x, i, axis));
        }
    }

    const int lowest = md_place(grid, 2, lo[2] - grid->range, 0),
              highest = md_place(grid, 2, hi[2] + grid->range, 0);
    const int home = md_column_cell(grid, cx, cy);
    found->count = 0;
    for (int nx = cx - grid->reach; nx <= cx + grid->reach; nx++) {
        for (int ny = cy - grid->reach; ny <= cy + grid->reach; ny++) {
            const int column = md_column_cell(grid, nx, ny);
            const int32_t *ghosts = grid->ghosts.data + column;
            if (column < home && ghosts[lowest] == ghosts[highest + 1]) continue;
            const md_heights near = md_cells_near(grid, nx, ny, lo, hi);
            const int below = column + near.below, above = column + near.above;
            add_candidates(found, QN_MAX(grid->owned.data[below], first + QN_PACK),
                           grid->owned.data[above]);
            add_candidates(found, grid->ghosts.data[below], grid->ghosts.data[above]);
        }
    }
}

/* An atom, and the squares of the distances within which its neighbours are listed. */
typedef struct {
    md_vectors at;
    md_rows x;
    const int32_t *type;
    const double *by_type;
    int64_t types;
    qn_pack alike;
} searcher;

QN_INLINE unsigned lanes_in_reach(const searcher *atom, bool mixed, int64_t j) {
    const qn_pack list2 =
        mixed ? qn_pack_gather_row(atom->by_type, atom->types, qn_pack_index_load(atom->type + j))
              : atom->alike;
    return qn_mask_bits(qn_pack_at_most(md_square(md_offsets(atom->at, atom->x, j)), list2));
}

/* Writes atom i's entries from `cluster` and `mask` on, and counts them. Every candidate is
 * written, and kept only if its mask is not empty, so there must be room for all and one more. */
QN_INLINE int32_t list_atom(const md_neighbor *lists, bool mixed, int32_t i,
                            const candidates *found, int32_t *restrict cluster,
                            uint8_t *restrict mask) {
    const md_rows x = md_rows_of(lists->sys->atoms.x);
    const int32_t *type = lists->sys->atoms.type.data, *slot = found->slot;
    const qn_const_f64_2d by_type = lists->request.by_type;
    const searcher atom = {.at = md_spread(x, i),
                           .x = x,
                           .type = type,
                           .by_type = mixed ? &qn_at(by_type, type[i], 0) : NULL,
                           .types = by_type.extent[1],
                           .alike = qn_pack_of(lists->request.list2)};
    const int64_t candidate_count = found->count;

    /* In its own cluster, an atom lists only the later slots. */
    cluster[0] = i - i % QN_PACK;
    mask[0] = (uint8_t)(lanes_in_reach(&atom, mixed, cluster[0]) & ~1U << i % QN_PACK);
    int64_t count = mask[0] != 0;
    for (int64_t n = 0; n < candidate_count; n++) {
        const unsigned near = lanes_in_reach(&atom, mixed, slot[n]);
        cluster[count] = slot[n];
        mask[count] = (uint8_t)near;
        count += near != 0;
    }
    return (int32_t)count;
}

/* The bit of slot j in the mask of a cluster, if it is there. */
QN_INLINE unsigned bit_in(int32_t cluster, int32_t j) {
    const uint32_t lane = (uint32_t)(j - cluster);
    return (unsigned)(lane < QN_PACK) << lane % QN_PACK;
}

/* Takes the pairs that must be left out from an atom's entries, and counts the entries left. A
 * chain's two partners are kept at hand. */
static int32_t strike_out(const md_neighbor *lists, int32_t i, int32_t count,
                          int32_t *restrict cluster, uint8_t *restrict mask) {
    const md_partner_slots *partners = &lists->partners;
    const md_exclusions *exclusions = &lists->request.exclusions;
    const int32_t first = partners->width > 0 ? md_unlisted_partner(partners, i, 0) : i,
                  second = partners->width > 1 ? md_unlisted_partner(partners, i, 1) : i;
    const bool more = partners->width > 2 || exclusions->word.data;
    int32_t kept = 0;
    for (int32_t n = 0; n < count; n++) {
        unsigned near = mask[n] & ~(bit_in(cluster[n], first) | bit_in(cluster[n], second));
        for (int entry = 2; more && entry < partners->width; entry++)
            near &= ~bit_in(cluster[n], md_unlisted_partner(partners, i, entry));
        for (int lane = 0; more && exclusions->word.data && lane < QN_PACK; lane++)
            if (near >> lane & 1 && md_excluded(exclusions, i, cluster[n] + lane))
                near ^= 1U << lane;
        cluster[kept] = cluster[n];
        mask[kept] = (uint8_t)near;
        kept += near != 0;
    }
    return kept;
}

/* Rows of a thread's scratch during a build: the candidates, and entries that may not fit. */
enum { BUILD_ROWS = 3 };

static void list_column(build_job *job, int cx, int cy, double *scratch) {
    const md_neighbor *lists = job->lists;
    const md_grid *grid = &lists->ghosts->cells.grid;
    const md_cluster_list *list = &lists->clusters;
    const md_column column = md_column_at(lists, cx, cy);
    const int32_t atoms_end = grid->owned.data[md_column_cell(grid, cx, cy) + grid->size[2]];
    const int64_t slots = column.end - column.begin, limit = column.entry + slots * list->room;
    const int64_t row = list->scratch.extent[1] / BUILD_ROWS;
    candidates found = {.slot = (int32_t *)scratch, .room = row - 1};
    int32_t *spare_cluster = (int32_t *)(scratch + row);
    uint8_t *spare_mask = (uint8_t *)(scratch + 2 * row);

    int64_t entry = column.entry, most_candidates = 0, most_entries = 0;
    for (int32_t first = column.begin; first < column.end; first += QN_PACK) {
        const int32_t end = QN_MIN(first + QN_PACK, atoms_end);
        find_candidates(lists, cx, cy, first, end, &found);
        most_candidates = QN_MAX(most_candidates, found.count + 1);
        if (found.count > found.room) continue;

        const int64_t first_entry = entry;
        for (int32_t i = first; i < end; i++) {
            const bool roomy = entry + found.count < limit;
            int32_t *cluster = roomy ? list->cluster.data + entry : spare_cluster;
            uint8_t *mask = roomy ? list->mask.data + entry : spare_mask;
            int32_t count = lists->request.by_type.data
                                ? list_atom(lists, true, i, &found, cluster, mask)
                                : list_atom(lists, false, i, &found, cluster, mask);
            if (md_lists_skip_pairs(lists)) count = strike_out(lists, i, count, cluster, mask);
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

static md_interior find_interior(const md_neighbor *lists, md_column column) {
    const md_cluster_list *list = &lists->clusters;
    md_interior run = {column.begin, column.begin, column.entry, column.entry}, longest = run;
    for (int32_t first = column.begin; first < column.end; first += QN_PACK) {
        int64_t end = run.end_entry;
        for (int lane = 0; lane < QN_PACK; lane++) end += list->count.data[first + lane];
        int32_t last_slot = 0;
        for (int64_t entry = run.end_entry; entry < end; entry++)
            last_slot = QN_MAX(last_slot, list->cluster.data[entry]);
        run.end = first + QN_PACK;
        run.end_entry = end;
        if (last_slot >= lists->sys->set.count) run.begin = run.end, run.entry = end;
        if (run.end - run.begin > longest.end - longest.begin) longest = run;
    }
    return longest;
}

static void find_interiors(void *context, qn_team *team) {
    const md_neighbor *lists = context;
    const md_interior_2d interior = lists->clusters.interior;
    QN_TEAM_FOR(team, cx, 0, interior.extent[0]) {
        for (int cy = 0; cy < interior.extent[1]; cy++)
            qn_at(interior, cx, cy) = find_interior(lists, md_column_at(lists, (int)cx, cy));
    }
}

static void list_columns(void *context, qn_team *team) {
    build_job *job = context;
    const md_grid *grid = &job->lists->ghosts->cells.grid;
    double *scratch = &qn_at(job->lists->clusters.scratch, team->rank, 0);
    const int64_t nx = grid->size[0] - 2 * grid->reach, ny = grid->size[1] - 2 * grid->reach;
    for (int64_t n; (n = qn_atomic_add(&job->next_column, (int64_t)1)) < nx * ny;)
        list_column(job, grid->reach + (int)(n / ny), grid->reach + (int)(n % ny), scratch);
}

qn_status md_reserve_cluster_scratch(md_neighbor *lists, int64_t length) {
    qn_f64_2d *scratch = &lists->clusters.scratch;
    if (scratch->extent[1] >= length) return QN_OK;
    qn_view_free(lists->sys->exec, scratch);
    return qn_view_create(lists->sys->exec, scratch, "cluster scratch", QN_DEVICE,
                          qn_exec_threads(lists->sys->exec), qn_round_up(length + length / 2, 16));
}

static qn_status reserve_entries(md_neighbor *lists) {
    md_cluster_list *list = &lists->clusters;
    const int64_t needed = lists->sys->set.count * list->room, entries = needed + needed / 16;
    if (list->cluster.extent[0] >= needed) return QN_OK;
    qn_view_free(lists->sys->exec, &list->cluster);
    qn_view_free(lists->sys->exec, &list->mask);
    QN_TRY(qn_view_create(lists->sys->exec, &list->cluster, "listed clusters", QN_UNINITIALIZED,
                          entries));
    return qn_view_create(lists->sys->exec, &list->mask, "listed masks", QN_UNINITIALIZED, entries);
}

static qn_status build(md_neighbor *lists) {
    md_cluster_list *list = &lists->clusters;
    QN_TRY(qn_view_reserve(lists->sys->exec, &list->count, lists->sys->set.count));
    QN_TRY(md_reserve_cluster_scratch(lists, BUILD_ROWS));
    build_job job;
    bool complete;
    do {
        job = (build_job){.lists = lists};
        QN_TRY(reserve_entries(lists));
        QN_TRY(qn_host_threads(lists->sys->exec, "md_list_clusters", list_columns, &job));
        complete = job.room <= list->room && BUILD_ROWS * job.candidates <= list->scratch.extent[1];
        if (job.room > list->room) list->room = job.room + job.room / 3;
        QN_TRY(md_reserve_cluster_scratch(lists, BUILD_ROWS * job.candidates));
    } while (!complete);
    list->most_entries = job.entries;

    lists->overlaps = lists->sys->app->ranks > 1;
    if (!lists->overlaps) return QN_OK;
    const int *size = lists->ghosts->cells.grid.size;
    if (list->interior.extent[0] != size[0] || list->interior.extent[1] != size[1]) {
        qn_view_free(lists->sys->exec, &list->interior);
        QN_TRY(qn_view_create(lists->sys->exec, &list->interior, "interior clusters",
                              QN_UNINITIALIZED, size[0], size[1]));
    }
    return qn_host_threads(lists->sys->exec, "md_find_interiors", find_interiors, lists);
}

static qn_status count_half_pairs(md_neighbor *lists, int64_t *halves) {
    const md_grid *grid = &lists->ghosts->cells.grid;
    const md_cluster_list *list = &lists->clusters;
    *halves = 0;
    for (int cx = 0; cx < grid->size[0]; cx++) {
        for (int cy = 0; cy < grid->size[1]; cy++) {
            md_column column = md_column_at(lists, cx, cy);
            for (int32_t i = column.begin; i < column.end; i++)
                for (int32_t n = 0; n < list->count.data[i]; n++)
                    *halves += (int64_t)2 * __builtin_popcount(list->mask.data[column.entry++]);
        }
    }
    return QN_OK;
}

const md_list_form md_cluster_form = {.name = "half lists of clusters",
                                      .half = true,
                                      .cluster = QN_PACK,
                                      .group = QN_PACK,
                                      .bytes_a_neighbor = 20.0 / QN_PACK,
                                      .build = build,
                                      .count_half_pairs = count_half_pairs};
