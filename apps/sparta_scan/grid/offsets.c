/* An offset scan over items that are scattered among the ranks, in an order that does not depend on
 * them. Each run of items sends its weight to the rank that has its stretch of keys, and gets the
 * weight before it back. */
#include <stdlib.h>

#include <quern/route.h>

#include "grid/domain.h"

typedef struct {
    int64_t key, weight;
    int64_t rank, first; /* where the run is */
} run;

static qn_span by_key(const void *keys_a_rank, const void *item) {
    const int64_t rank = ((const run *)item)->key / *(const int64_t *)keys_a_rank;
    return (qn_span){rank, rank + 1};
}

static qn_span back_home(QN_UNUSED const void *context, const void *item) {
    return (qn_span){((const run *)item)->rank, ((const run *)item)->rank + 1};
}

static int compare_keys(const void *a, const void *b) {
    const int64_t first = ((const run *)a)->key, second = ((const run *)b)->key;
    return (first > second) - (first < second);
}

static qn_status scan_runs(qn_comm *comm, qn_parcels *parcels, int64_t key_limit, int64_t *total) {
    const int64_t keys_a_rank = qn_ceil_div(key_limit, qn_comm_size(comm));
    QN_TRY(qn_comm_route(comm, parcels, by_key, &keys_a_rank));
    run *runs = parcels->items;
    if (parcels->count) qsort(runs, (size_t)parcels->count, sizeof *runs, compare_keys);
    int64_t sum = 0;
    for (int64_t n = 0; n < parcels->count; n++) sum += runs[n].weight;
    int64_t before = qn_comm_offset(comm, sum, total);
    for (int64_t n = 0; n < parcels->count; n++) {
        const int64_t weight = runs[n].weight;
        runs[n].weight = before;
        before += weight;
    }
    return qn_comm_route(comm, parcels, back_home, NULL);
}

qn_status sp_offsets_by_key(qn_comm *comm, qn_const_i64_1d keys, int64_t key_limit,
                            qn_i64_1d weights, int64_t *total) {
    const int64_t count = keys.extent[0];
    qn_parcels parcels = {.item_bytes = sizeof(run)};
    for (int64_t n = 0; n < count; n++) parcels.count += n == 0 || keys.data[n] != keys.data[n - 1];
    QN_TRY(qn_calloc("an offset scan", parcels.count, sizeof(run), &parcels.items));
    for (int64_t n = 0, runs = 0; n < count; n++) {
        run *listed = parcels.items;
        if (n == 0 || keys.data[n] != keys.data[n - 1])
            listed[runs++] = (run){keys.data[n], 0, qn_comm_rank(comm), n};
        listed[runs - 1].weight += qn_at(weights, n);
    }
    const qn_status status = scan_runs(comm, &parcels, key_limit, total);
    for (int64_t r = 0; status == QN_OK && r < parcels.count; r++) {
        const run *back = (const run *)parcels.items + r;
        int64_t before = back->weight;
        for (int64_t n = back->first; n < count && keys.data[n] == back->key; n++) {
            const int64_t weight = qn_at(weights, n);
            qn_at(weights, n) = before;
            before += weight;
        }
    }
    free(parcels.items);
    return status;
}

qn_status sp_offsets_by_row(const sp_grid_domain *domain, qn_i64_1d weights, int64_t *total) {
    const sp_cell_grid *grid = &domain->host;
    qn_i64_1d keys;
    QN_TRY(qn_view_create(domain->app->exec, &keys, "rows", QN_HOST, weights.extent[0]));
    for (int32_t row = 0; row < weights.extent[0]; row++)
        qn_at(keys, row) = sp_grid_global_root(grid, row * grid->span[0]);
    const qn_status status =
        sp_offsets_by_key(domain->app->comm, keys.ro, sp_grid_total_roots(grid), weights, total);
    qn_view_free(domain->app->exec, &keys);
    return status;
}
