/* The fixture problem: build the mesh's tables, exchange a field, and check both. */
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <quern/report.h>
#include <quern/table.h>

#include "mesh/audit.h"
#include "runs/study.h"

enum { EXCHANGES = 20 };

static const qn_column rank_columns[] = {
    {"rank", "%5d"},        {"owned_nodes", "%11d"}, {"used_nodes", "%11d"}, {"used_elems", "%11d"},
    {"send_nodes", "%10d"}, {"owned_box", "%-24s"},  {"recv_list", "%-24s"}, {"send_list", "%-9s"}};

enum { RANK_COLUMNS = QN_COUNT_OF(rank_columns), RANK_TEXTS = 3 };

static void write_box(FILE *row, qn_box box) {
    if (qn_box_volume(box) == 0) {
        fprintf(row, "empty%c", '\0');
        return;
    }
    for (int axis = 0; axis < 3; axis++)
        fprintf(row, "%" PRId64 ":%" PRId64 "%c", box.lo[axis], box.hi[axis],
                axis < 2 ? ',' : '\0');
}

static void write_blocks(FILE *row, const qn_halo_block *blocks, int count) {
    for (int b = 0; b < count; b++)
        fprintf(row, "%s%d:%" PRId64, b ? "," : "", blocks[b].rank, blocks[b].count);
    fprintf(row, "%s%c", count ? "" : "-", '\0');
}

/* A row is its values, and then its texts, each with its zero byte. The caller frees *bytes. */
static qn_status pack_row(const fem_system *system, char **bytes, size_t *size) {
    const fem_box_fixture *fixture = &system->fixture;
    const qn_halo_lists *lists = qn_halo_lists_of(fixture->halo);
    const double values[RANK_COLUMNS] = {system->space.layout.rank, (double)fixture->owned_nodes,
                                         (double)fixture->used_nodes, (double)fixture->elements,
                                         (double)qn_halo_sent(fixture->halo)};
    FILE *row = open_memstream(bytes, size);
    if (!row) return qn_fail(QN_SYSTEM_FAILED, "out of memory for the list of ranks");
    fwrite(values, sizeof values, 1, row);
    write_box(row, system->space.layout.owned);
    write_blocks(row, lists->receive, lists->receive_blocks);
    write_blocks(row, lists->send, lists->send_blocks);
    return fclose(row) == 0 ? QN_OK
                            : qn_fail(QN_SYSTEM_FAILED, "out of memory for the list of ranks");
}

static qn_status print_rows(qn_app *app, const char *rows) {
    qn_table *table = NULL;
    QN_TRY(qn_table_open(app, "partition", QN_TABLE_ALIGNED, rank_columns, RANK_COLUMNS, &table));
    for (int rank = 0; rank < app->ranks; rank++) {
        double values[RANK_COLUMNS];
        const char *texts[RANK_TEXTS];
        memcpy(values, rows, sizeof values);
        rows += sizeof values;
        for (int t = 0; t < RANK_TEXTS; rows += strlen(texts[t++]) + 1) texts[t] = rows;
        QN_TRY(qn_table_row(table, values, texts));
    }
    return QN_OK;
}

static qn_status list_ranks(qn_app *app, const fem_system *system) {
    char *mine = NULL;
    void *all = NULL;
    size_t size = 0;
    int64_t all_bytes = 0;
    qn_status status = pack_row(system, &mine, &size);
    if (status == QN_OK)
        status = qn_comm_gather_blocks(app->comm, mine, (int64_t)size, &all, &all_bytes);
    if (status == QN_OK) status = print_rows(app, all);
    free(mine);
    free(all);
    return status;
}

static qn_status build_and_exchange(qn_app *app, fem_run *run) {
    fem_mesh_layout *layout = &run->system.space.layout;
    fem_box_fixture *fixture = &run->system.fixture;
    QN_TRY(qn_phase_begin(app, "mesh"));
    *layout = fem_layout_of_fixture(&run->settings.mesh, app->rank, app->ranks);
    QN_TRY(fem_fixture_create(app->exec, app->comm, layout, fixture));
    QN_TRY(qn_phase_end(app, "mesh"));

    QN_TRY(qn_view_create(app->exec, &run->field, "global ids", QN_DEVICE | QN_UNINITIALIZED,
                          fixture->used_nodes));
    QN_TRY(fem_audit_fill(app->exec, layout, fixture, run->field));
    for (int e = 0; e < EXCHANGES; e++) {
        QN_TRY(qn_phase_begin(app, "halo"));
        QN_TRY(qn_halo_forward(fixture->halo, run->field));
        QN_TRY(qn_phase_end(app, "halo"));
    }
    return QN_OK;
}

static qn_status check_fixture(qn_app *app, const fem_run *run) {
    const fem_mesh_layout *layout = &run->system.space.layout;
    const int64_t *count = layout->spec.elements;
    fem_fixture_faults faults;
    QN_TRY(fem_audit_fixture(app->exec, app->comm, layout, &run->system.fixture, run->field.ro,
                             &faults));
    qn_check(app, "node_count", (double)faults.node_count, 0);
    qn_check(app, "element_count", (double)faults.element_count, 0);
    qn_check(app, "element_nodes", (double)faults.misplaced_nodes, 0);
    qn_check(app, "halo", (double)faults.wrong_values, 0);
    qn_check(app, "volume", faults.volume,
             DBL_EPSILON * (double)(8 + count[0] * count[1] * count[2]));
    return QN_OK;
}

static void model_phases(qn_app *app, const fem_box_fixture *fixture) {
    const int64_t tables =
        qn_view_size(fixture->coordinates) * (int64_t)sizeof(double) +
        (qn_view_size(fixture->node_grid) + qn_view_size(fixture->element_nodes)) *
            (int64_t)sizeof(int32_t);
    const int64_t received = qn_halo_received(fixture->halo) * (int64_t)sizeof(double);
    qn_phase_model(app, "mesh", (double)qn_comm_reduce_i64(app->comm, QN_OP_SUM, tables), 0);
    qn_phase_model(app, "halo", 2 * (double)qn_comm_reduce_i64(app->comm, QN_OP_SUM, received), 0);
}

qn_status fem_run_fixture(qn_app *app, fem_run *run) {
    for (int r = 0; r < app->repeat; r++) {
        fem_run_release(app->exec, run);
        QN_TRY(build_and_exchange(app, run));
    }
    if (run->settings.list_ranks) QN_TRY(list_ranks(app, &run->system));
    QN_TRY(check_fixture(app, run));
    model_phases(app, &run->system.fixture);

    double setup = 0, halo = 0;
    QN_TRY(qn_phase_median(app, "mesh", &setup));
    QN_TRY(qn_phase_median(app, "halo", &halo));
    qn_fom(app, "setup_time", setup, "s");
    qn_fom(app, "halo_time", halo, "s");
    return qn_report(app);
}
