/* The graph of a CSR matrix from the element-to-node table alone, for any mesh and numbering.
 *
 * As in FENL, pairs of nodes go into a hash set, and the rows are counted, scanned, filled and
 * sorted. But each row has a set of its own, with room for all the nodes of all its elements, so
 * that none overflows and no insertion is atomic. */
#include <quern/kernel.h>
#include <quern/scan.h>

#include "operators/operator.h"

typedef struct {
    qn_const_i32_2d element_nodes;
    qn_i32_1d valence;  /* of each row's node */
    qn_i64_1d first;    /* of its elements, and, times the nodes of one, of its set */
    qn_i32_1d elements; /* of each row in turn, in no fixed order */
    qn_i32_1d sets;
    fem_sparse_matrix matrix;
} graph_work;

typedef graph_work count_valences_args, list_row_elements_args, collect_columns_args,
    sort_columns_args;
QN_DECLARE_KERNEL(count_valences);
QN_DECLARE_KERNEL(list_row_elements);
QN_DECLARE_KERNEL(collect_columns);
QN_DECLARE_KERNEL(sort_columns);

QN_KERNEL_2D(count_valences, k, element, place) {
    const int32_t node = qn_at(k->element_nodes, element, place);
    if (node < k->valence.extent[0]) qn_atomic_add(&qn_at(k->valence, node), 1);
}

QN_KERNEL_2D(list_row_elements, k, element, place) {
    const int32_t node = qn_at(k->element_nodes, element, place);
    if (node >= k->valence.extent[0]) return;
    const int32_t left = qn_atomic_add(&qn_at(k->valence, node), -1) - 1;
    qn_at(k->elements, qn_at(k->first, node) + left) = (int32_t)element;
}

enum { VACANT = -1 };

/* Leaves the row's columns at the start of its set, and their count in its offset. */
QN_KERNEL(collect_columns, k, row) {
    const int64_t begin = qn_at(k->first, row), end = qn_at(k->first, row + 1);
    const int64_t places = k->element_nodes.extent[1], set = begin * places;
    const int64_t room = (end - begin) * places;
    for (int64_t slot = 0; slot < room; slot++) qn_at(k->sets, set + slot) = VACANT;
    for (int64_t listed = begin; listed < end; listed++) {
        const int32_t element = qn_at(k->elements, listed);
        for (int64_t place = 0; place < places; place++) {
            const int32_t column = qn_at(k->element_nodes, element, place);
            int64_t slot = (int64_t)((uint32_t)column * 0x9E3779B1U) * room >> 32;
            while ((qn_at(k->sets, set + slot) != VACANT) & (qn_at(k->sets, set + slot) != column))
                slot = slot + 1 < room ? slot + 1 : 0;
            qn_at(k->sets, set + slot) = column;
        }
    }
    int64_t count = 0;
    for (int64_t slot = 0; slot < room; slot++) {
        const int32_t column = qn_at(k->sets, set + slot);
        qn_at(k->sets, set + count) = column;
        count += column != VACANT;
    }
    qn_at(k->matrix.offsets, row) = count;
}

/* Rows are short, so counting the smaller columns beats a sort that branches. */
QN_KERNEL(sort_columns, k, row) {
    const int64_t set = qn_at(k->first, row) * k->element_nodes.extent[1];
    const int64_t begin = qn_at(k->matrix.offsets, row);
    const int count = (int)(qn_at(k->matrix.offsets, row + 1) - begin);
    for (int n = 0; n < count; n++) {
        const int32_t column = qn_at(k->sets, set + n);
        int smaller = 0;
        for (int other = 0; other < count; other++) smaller += qn_at(k->sets, set + other) < column;
        qn_at(k->matrix.columns, begin + smaller) = column;
    }
}

#if QN_PASS_HOST

enum { UNSET = QN_DEVICE | QN_UNINITIALIZED };

static qn_status find_columns(const fem_node_space *space, graph_work *work,
                              fem_sparse_matrix *matrix) {
    qn_exec *exec = space->exec;
    const int64_t rows = qn_box_volume(space->lattice.rows), places = work->element_nodes.extent[1];
    const qn_shape table = qn_range_2d(work->element_nodes.extent[0], places);
    int64_t listed = 0;
    QN_TRY(qn_view_create(exec, &work->valence, "node valences", QN_DEVICE, rows));
    QN_TRY(qn_view_create(exec, &work->first, "first row elements", UNSET, rows + 1));
    QN_TRY(qn_launch_with(exec, count_valences, table, *work));
    QN_TRY(qn_offset_scan_i32_i64(exec, work->valence.ro, work->first, &listed));
    QN_TRY(qn_view_create(exec, &work->elements, "row elements", UNSET, listed));
    QN_TRY(qn_launch_with(exec, list_row_elements, table, *work));

    QN_TRY(qn_view_create(exec, &work->sets, "column sets", UNSET, listed * places));
    work->matrix = *matrix;
    QN_TRY(qn_launch_with(exec, collect_columns, rows, *work));
    QN_TRY(fem_csr_make_columns(exec, matrix));
    work->matrix = *matrix;
    return qn_launch_with(exec, sort_columns, rows, *work);
}

qn_status fem_graph_from_table(const fem_node_space *space, fem_sparse_matrix *matrix) {
    graph_work work = {.element_nodes = space->fixture->element_nodes.ro};
    const qn_status status = find_columns(space, &work, matrix);
    qn_view_free(space->exec, &work.valence);
    qn_view_free(space->exec, &work.first);
    qn_view_free(space->exec, &work.elements);
    qn_view_free(space->exec, &work.sets);
    return status;
}

double fem_graph_work_bytes(int order, double elements, double nodes) {
    const double places = fem_element_node_count(order);
    return elements * places * (places + 1) * sizeof(int32_t) +
           nodes * (sizeof(int32_t) + sizeof(int64_t));
}

#endif
