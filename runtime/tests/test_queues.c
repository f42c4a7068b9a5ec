#include "range_kernels.h"
#include "testing/backends.h"

enum { ITEMS = 1 << 20 };

typedef struct {
    qn_exec *exec;
    qn_queue *side;
    qn_queue_event *ready, *done;
    qn_f64_1d a, b, sums;
} pair;

static pair make_pair(qn_exec *exec) {
    pair p = {exec};
    assert_ok(qn_queue_create(exec, &p.side));
    assert_ok(qn_queue_event_create(exec, &p.ready));
    assert_ok(qn_queue_event_create(exec, &p.done));
    assert_ok(qn_view_create(exec, &p.a, "a", QN_DEVICE, ITEMS));
    assert_ok(qn_view_create(exec, &p.b, "b", QN_DEVICE, ITEMS));
    assert_ok(qn_view_create(exec, &p.sums, "sums", QN_PINNED, 2));
    return p;
}

/* The side queue copies `a` to `b` and sums it, while the main one sums `a`. */
static void copy_on_the_side(pair *p, double value) {
    qn_exec *exec = p->exec;
    assert_ok(qn_view_fill(exec, p->a, value));
    assert_ok(qn_queue_record(exec, p->ready));
    assert_null(qn_queue_select(exec, p->side));
    assert_ok(qn_queue_wait(exec, p->ready));
    assert_ok(qn_view_copy(exec, p->b, p->a));
    assert_ok(qn_reduce_device(exec, add_up, ITEMS, &p->sums.data[1], .x = p->b.ro));
    assert_ok(qn_queue_record(exec, p->done));
    assert_ptr_equal(qn_queue_select(exec, NULL), p->side);
    assert_ok(qn_reduce_device(exec, add_up, ITEMS, &p->sums.data[0], .x = p->a.ro));
}

static double sum_of_b(const pair *p) {
    double sum;
    assert_ok(qn_reduce(p->exec, add_up, ITEMS, &sum, .x = p->b.ro));
    return sum;
}

static void events_order_two_queues_that_reduce_side_by_side(void **state) {
    pair p = make_pair(*state);
    for (int value = 1; value < 5; value++) {
        copy_on_the_side(&p, value);
        assert_ok(qn_queue_wait(p.exec, p.done));
        assert_true(sum_of_b(&p) == (double)value * ITEMS);
        assert_true(p.sums.data[0] == (double)value * ITEMS && p.sums.data[1] == p.sums.data[0]);
    }
}

static void the_host_can_wait_in_any_of_four_ways(void **state) {
    pair p = make_pair(*state);
    bool done = false;
    assert_ok(qn_queue_event_test(p.exec, p.done, &done));
    assert_true(done);
    for (int way = 1; way <= 4; way++) {
        copy_on_the_side(&p, way);
        for (done = way != 1; !done;) assert_ok(qn_queue_event_test(p.exec, p.done, &done));
        if (way == 2) assert_ok(qn_queue_event_await(p.exec, p.done));
        if (way == 3) assert_ok(qn_fence(p.exec));
        if (way == 4) qn_queue_destroy(p.exec, p.side);
        assert_true(p.sums.data[1] == (double)way * ITEMS);
    }
    assert_ok(qn_queue_wait(p.exec, p.done));
    qn_queue_event_destroy(p.exec, p.done);
}

static void check_shows_a_missing_wait(void **state) {
    if (qn_exec_backend(*state) != QN_BACKEND_CHECK) skip();
    pair p = make_pair(*state);
    copy_on_the_side(&p, 1);
    assert_true(sum_of_b(&p) == 0);
}

static void each_queue_has_its_own_workspace(void **state) {
    pair p = make_pair(*state);
    void *first, *second;
    assert_ok(qn_workspace(p.exec, 100, &first));
    qn_queue_select(p.exec, p.side);
    assert_ok(qn_workspace(p.exec, 100, &second));
    assert_ptr_not_equal(first, second);
    qn_queue_destroy(p.exec, p.side);
    assert_ok(qn_workspace(p.exec, 100, &second));
    assert_ptr_equal(first, second);
}

/* ---- Graphs ---- */

typedef struct {
    qn_exec *exec;
    qn_i64_1d visits;
    bool fences;
    int calls;
} visitor;

static qn_status visit_twice(void *context) {
    visitor *v = context;
    v->calls++;
    QN_TRY(qn_launch(v->exec, visit, 1, .out = v->visits));
    if (v->fences) QN_TRY(qn_fence(v->exec));
    return qn_launch(v->exec, visit, 1, .out = v->visits);
}

static void a_graph_does_its_work_once_a_call_whether_replayed_or_not(void **state) {
    enum { RUNS = 10 };
    qn_exec *exec = *state;
    for (int fences = 0; fences < 2; fences++) {
        visitor v = {exec, .fences = fences};
        qn_graph *graph = NULL;
        void *moved;
        int64_t visits;
        assert_ok(qn_view_create(exec, &v.visits, "visits", QN_DEVICE, 1));
        for (int run = 0; run < RUNS; run++) {
            if (run == RUNS / 2) assert_ok(qn_workspace(exec, 1000 << fences, &moved));
            assert_ok(qn_graph_run(exec, &graph, visit_twice, &v));
        }
        assert_ok(qn_copy_bytes(exec, &visits, QN_HOST, v.visits.data, QN_DEVICE, sizeof visits));
        assert_int_equal(visits, 2 * RUNS);
        /* A plain call and a recording, and both again once the workspace has moved. */
        assert_int_equal(v.calls, qn_exec_backend(exec) == QN_BACKEND_CUDA && !fences ? 4 : RUNS);
        assert_int_equal(qn_graph_replays(graph), RUNS - v.calls);
        qn_graph_destroy(exec, graph);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_order_two_queues_that_reduce_side_by_side),
        cmocka_unit_test(the_host_can_wait_in_any_of_four_ways),
        cmocka_unit_test(check_shows_a_missing_wait),
        cmocka_unit_test(each_queue_has_its_own_workspace),
        cmocka_unit_test(a_graph_does_its_work_once_a_call_whether_replayed_or_not)};
    return qn_test_each_backend(tests);
}
