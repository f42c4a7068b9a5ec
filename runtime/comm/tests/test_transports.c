/* Exchanges and sums on each transport, against what every rank can work out by itself. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include <quern/halo.h>
#include <quern/sum.h>
#include <quern/transport.h>

#include "testing/arrays.h"
#include "testing/ranks.h"

enum { MOST_RANKS = 8, BLOCKS_A_PAIR = 8, MOST_BLOCKS = MOST_RANKS * BLOCKS_A_PAIR, OWNED = 97 };

/* The automatic choice is one of the others, and is only left in force at the end. */
#define EACH_TRANSPORT(exec, transport)                                                            \
    for (int transport = QN_TRANSPORTS - 1; (transport) >= 0; (transport)--)                       \
        if (qn_comm_set_transport(world, exec, transport) == QN_OK &&                              \
            (transport) != QN_TRANSPORT_AUTO)

/* The same on every rank. */
static uint64_t mixed(int64_t a, int64_t b, int64_t c, int64_t d) {
    uint64_t bits = (uint64_t)(((a * 1009 + b) * 1013 + c) * 1019 + d) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U;
    return bits ^ bits >> 32;
}

/* ---- Seeded plans: many blocks for each pair, some empty, and pairs that talk one way ---- */

typedef struct {
    int seed;
    int64_t longest; /* block */
} pattern;

static int64_t block_count(pattern p, int from, int to, int block) {
    if (mixed(p.seed, from, to, -1) % 4 == 0 || mixed(p.seed, from, to, block) % 8 == 0) return 0;
    return 1 + (int64_t)(mixed(p.seed, from, to, block) >> 8) % p.longest;
}

static int32_t item_sent(pattern p, int from, int to, int block, int64_t n) {
    return (int32_t)((mixed(p.seed, from, to, block) + (uint64_t)n * 7) % OWNED);
}

/* Each received entry, as `entry`, with the rank it is `from` and the `item` that it copies. */
#define EACH_ARRIVAL(p, entry, from, item)                                                         \
    for (int64_t block = 0, entry = 0; block < BLOCKS_A_PAIR; block++)                             \
        for (int from = 0; (from) < ranks; (from)++)                                               \
            for (int64_t n = 0, item = 0; (item) = item_sent(p, from, my_rank, (int)block, n),     \
                         n < block_count(p, from, my_rank, (int)block);                            \
                 n++, (entry)++)

/* Gives the number of items that a field needs. */
static int64_t set_plan(qn_exec *exec, qn_halo *halo, pattern p, qn_i32_1d *index) {
    qn_halo_block send[MOST_BLOCKS], receive[MOST_BLOCKS];
    int blocks = 0;
    int64_t sent = 0;
    qn_i32_1d host;
    assert_ok(qn_view_create(exec, &host, "list", QN_HOST, p.longest * ranks * BLOCKS_A_PAIR));
    for (int block = 0; block < BLOCKS_A_PAIR; block++)
        for (int rank = 0; rank < ranks; rank++, blocks++) {
            send[blocks] = (qn_halo_block){rank, block_count(p, my_rank, rank, block)};
            receive[blocks] = (qn_halo_block){rank, block_count(p, rank, my_rank, block)};
            for (int64_t n = 0; n < send[blocks].count; n++)
                host.data[sent++] = item_sent(p, my_rank, rank, block, n);
        }
    qn_view_free(exec, index);
    assert_ok(qn_view_mirror_copy(exec, index, host, QN_DEVICE));
    assert_ok(qn_halo_set(halo, &(qn_halo_lists){send, receive, blocks, blocks, index->ro, OWNED}));
    if (index->data != host.data) qn_view_free(exec, &host);
    return OWNED + qn_halo_received(halo);
}

/* A field of bytes, seen as elements of any width. */
typedef struct {
    qn_u8_1d bytes;
    qn_any_view view;
    int64_t item_bytes;
} field;

static uint8_t byte_of(int tag, int rank, int64_t item, int64_t byte) {
    return (uint8_t)mixed(tag, rank, item, byte);
}

static field make_field(qn_exec *exec, int tag, int64_t items, int components, int element_bytes) {
    field f = {.item_bytes = (int64_t)components * element_bytes};
    qn_u8_1d host;
    assert_ok(qn_view_create(exec, &f.bytes, "field", QN_DEVICE, items * f.item_bytes));
    assert_ok(qn_view_create(exec, &host, "field", QN_HOST, OWNED * f.item_bytes));
    for (int64_t i = 0; i < host.extent[0]; i++)
        host.data[i] = byte_of(tag, my_rank, i / f.item_bytes, i % f.item_bytes);
    assert_ok(qn_copy_bytes(exec, f.bytes.data, QN_DEVICE, host.data, QN_HOST, host.extent[0]));
    qn_view_free(exec, &host);
    f.view = QN_VIEW_ANY(f.bytes);
    f.view.rank = 2;
    f.view.element_bytes = element_bytes;
    f.view.extent[0] = items, f.view.extent[1] = components;
    f.view.stride[0] = components, f.view.stride[1] = 1;
    return f;
}

static void check_and_free(qn_exec *exec, field *f, int tag, pattern p) {
    uint8_t *host = malloc((size_t)f->bytes.extent[0]);
    assert_ok(qn_copy_bytes(exec, host, QN_HOST, f->bytes.data, QN_DEVICE, f->bytes.extent[0]));
    int64_t wrong = 0;
    EACH_ARRIVAL(p, entry, from, item) {
        for (int64_t b = 0; b < f->item_bytes; b += b < 200 ? 1 : 61)
            wrong += host[(OWNED + entry) * f->item_bytes + b] != byte_of(tag, from, item, b);
    }
    assert_int_equal(wrong, 0);
    free(host);
    qn_view_free(exec, &f->bytes);
}

static void any_fields_arrive_as_plans_grow_and_shrink(void **state) {
    enum { MOST_FIELDS = 14 };
    static const int widths[] = {8, 4, 1, 24, 2, 12};
    static const int64_t longest[] = {3, 1, 300, 20, 2500, 5};
    qn_exec *exec = *state;
    EACH_TRANSPORT(exec, transport) {
        qn_halo *halo;
        qn_i32_1d index = {0};
        assert_ok(qn_halo_create(world, exec, &halo));
        for (int trial = 0; trial < QN_COUNT_OF(longest); trial++) {
            const pattern p = {trial + 10 * transport, longest[trial]};
            const int64_t items = set_plan(exec, halo, p, &index);
            const int count = p.longest > 1000 ? 2 : 1 + 13 * (trial + 1) % MOST_FIELDS;
            field fields[MOST_FIELDS];
            qn_any_view views[MOST_FIELDS];
            for (int f = 0; f < count; f++) {
                fields[f] = make_field(exec, f, items, 1 + (f + trial) % 4, widths[f % 6]);
                views[f] = fields[f].view;
            }
            assert_ok(qn_halo_forward_fields(halo, views, count));
            for (int f = 0; f < count; f++) check_and_free(exec, &fields[f], f, p);
        }
        qn_halo_destroy(halo);
    }
}

/* Its messages are long enough to travel in chunks. */
static void plans_in_flight_may_end_in_any_order(void **state) {
    qn_exec *exec = *state;
    const pattern patterns[2] = {{1, 40}, {2, 6}};
    const int components[2] = {2000, 3};
    EACH_TRANSPORT(exec, transport) {
        qn_halo *halos[2];
        qn_i32_1d indices[2] = {0};
        field fields[2];
        for (int h = 0; h < 2; h++) {
            assert_ok(qn_halo_create(world, exec, &halos[h]));
            const int64_t items = set_plan(exec, halos[h], patterns[h], &indices[h]);
            fields[h] = make_field(exec, h, items, components[h], 8);
        }
        for (int round = 0; round < 3; round++) {
            for (int h = 0; h < 2; h++)
                assert_ok(qn_halo_forward_begin_any(halos[h], fields[h].view));
            for (int h = 0; h < 2; h++)
                assert_ok(qn_halo_forward_end(halos[(h + my_rank + round) % 2]));
        }
        for (int h = 0; h < 2; h++) {
            check_and_free(exec, &fields[h], h, patterns[h]);
            qn_halo_destroy(halos[h]);
        }
    }
}

/* Its size varies so much that the order of any sum shows in the bits. */
static double term_of(int rank, int64_t i) {
    return ldexp((double)(mixed(rank, i, 0, 0) % 1000003) / 1000003 - 0.5,
                 (int)(mixed(rank, i, 1, 0) % 40));
}

static void reverse_sums_follow_the_send_list(void **state) {
    qn_exec *exec = *state;
    EACH_TRANSPORT(exec, transport) {
        for (int64_t longest = 4; longest < 2000; longest *= 20) {
            const pattern p = {(int)longest, longest};
            qn_halo *halo;
            qn_i32_1d index = {0};
            qn_f64_1d values, host;
            assert_ok(qn_halo_create(world, exec, &halo));
            const int64_t items = set_plan(exec, halo, p, &index);
            assert_ok(qn_view_create(exec, &values, "values", QN_DEVICE, items));
            assert_ok(qn_view_create(exec, &host, "values", QN_HOST, items));
            EACH_ARRIVAL(p, entry, from, item)
            host.data[OWNED + entry] = term_of(my_rank, n + item);
            assert_ok(qn_view_copy(exec, values, host));
            assert_ok(qn_halo_reverse(halo, values));
            assert_ok(qn_view_copy(exec, host, values));

            double expected[OWNED] = {0};
            for (int block = 0; block < BLOCKS_A_PAIR; block++)
                for (int to = 0; to < ranks; to++)
                    for (int64_t n = 0; n < block_count(p, my_rank, to, block); n++) {
                        const int32_t item = item_sent(p, my_rank, to, block, n);
                        expected[item] += term_of(to, n + item);
                    }
            assert_memory_equal(host.data, expected, sizeof expected);
            qn_halo_destroy(halo);
        }
    }
}

/* ---- Sums ---- */

/* The trees of the manual, written out. */
static double sum_in_order(int64_t i) {
    double t[MOST_RANKS] = {0};
    for (int rank = 0; rank < ranks; rank++) t[rank] = term_of(rank, i);
    switch (ranks) {
    case 1: return t[0];
    case 2: return t[0] + t[1];
    case 3: return (t[0] + t[1]) + t[2];
    case 4: return (t[0] + t[1]) + (t[2] + t[3]);
    case 5: return ((t[0] + t[1]) + t[2]) + (t[3] + t[4]);
    default: return NAN;
    }
}

static void sums_have_one_order_on_the_host_and_every_transport(void **state) {
    static const int64_t counts[] = {1, 0, 3, 32, 33, 2, 1025, 5, (1 << 18) + 9};
    qn_exec *exec = *state;
    EACH_TRANSPORT(exec, transport) {
        for (int c = 0; c < QN_COUNT_OF(counts); c++) {
            qn_f64_1d values, host;
            assert_ok(qn_view_create(exec, &values, "values", QN_DEVICE, counts[c]));
            assert_ok(qn_view_create(exec, &host, "values", QN_HOST, counts[c]));
            for (int64_t i = 0; i < counts[c]; i++) host.data[i] = term_of(my_rank, i);
            assert_ok(qn_view_copy(exec, values, host));
            qn_comm_reduce(world, QN_OP_SUM, QN_F64, host.data, counts[c]);
            for (int pass = 0; pass < 2; pass++) {
                int64_t wrong = 0;
                for (int64_t i = 0; i < counts[c]; i += i < 2000 ? 1 : 7)
                    wrong += host.data[i] != sum_in_order(i);
                assert_int_equal(wrong, 0);
                if (pass == 1) break;
                assert_ok(qn_comm_sum_device(world, exec, values));
                assert_ok(qn_view_copy(exec, host, values));
            }
            qn_view_free(exec, &host);
            qn_view_free(exec, &values);
        }
    }
}

/* ---- No host in the loop ---- */

typedef struct {
    qn_exec *exec;
    qn_halo *halo;
    qn_f64_1d values;
} ring;

static ring make_ring(qn_comm *comm, qn_exec *exec) {
    const qn_halo_block send = {(my_rank + 1) % ranks, 1};
    const qn_halo_block receive = {(my_rank + ranks - 1) % ranks, 1};
    ring r = {exec};
    qn_i32_1d first;
    assert_ok(qn_view_create(exec, &first, "list", QN_DEVICE, 1));
    assert_ok(qn_view_create(exec, &r.values, "values", QN_DEVICE, 2));
    assert_ok(qn_view_fill(exec, r.values, my_rank + 1));
    assert_ok(qn_halo_create(comm, exec, &r.halo));
    assert_ok(qn_halo_set(r.halo, &(qn_halo_lists){&send, &receive, 1, 1, first.ro, 1}));
    return r;
}

static qn_status read_second(const ring *r, double *value) {
    return qn_copy_bytes(r->exec, value, QN_HOST, r->values.data + 1, QN_DEVICE, sizeof *value);
}

/* Multiplies the sum of the ranks' values by the number of ranks. */
static qn_status pass_on_and_sum(void *context) {
    const ring *r = context;
    QN_TRY(qn_halo_forward(r->halo, r->values));
    QN_TRY(qn_comm_sum_device(world, r->exec, qn_view_range(r->values, 1, 2)));
    return qn_copy_bytes(r->exec, r->values.data, QN_DEVICE, r->values.data + 1, QN_DEVICE, 8);
}

static void a_graph_replays_exchanges_and_counts_their_traffic(void **state) {
    enum { ROUNDS = 9 };
    qn_exec *exec = *state;
    EACH_TRANSPORT(exec, transport) {
        const bool on_device = strcmp(qn_comm_transports_in_use(world), "direct") == 0;
        ring r = make_ring(world, exec);
        qn_graph *graph = NULL;
        for (int round = 0; round < 3; round++)
            assert_ok(qn_graph_run(exec, &graph, pass_on_and_sum, &r));
        const qn_traffic before = qn_comm_traffic(world);
        for (int round = 3; round < ROUNDS; round++)
            assert_ok(qn_graph_run(exec, &graph, pass_on_and_sum, &r));
        assert_int_equal(qn_comm_traffic(world).bytes - before.bytes,
                         (ranks > 1) * 8 * (ROUNDS - 3));
        double value;
        assert_ok(read_second(&r, &value));
        assert_true(value == pow(ranks, ROUNDS) * (ranks + 1) / 2);
        const bool replays = qn_exec_backend(exec) == QN_BACKEND_CUDA && (on_device || ranks == 1);
        assert_true(replays ? qn_graph_replays(graph) >= ROUNDS - 3 : qn_graph_replays(graph) == 0);
        qn_graph_destroy(exec, graph);
        qn_halo_destroy(r.halo);
    }
}

static uint64_t count_waits(void *context, const qn_event *event) {
    *(int *)context += event->kind == QN_EVENT_FENCE ||
                       (event->kind == QN_EVENT_COPY && event->to.space != QN_DEVICE);
    return 0;
}

static void ignore_end(QN_UNUSED void *context, QN_UNUSED const qn_event *event,
                       QN_UNUSED uint64_t token) {}

static void direct_exchanges_and_sums_leave_the_host_out(void **state) {
    qn_exec *exec;
    int waits = 0;
    assert_ok(qn_exec_create(&(qn_exec_options){qn_exec_backend(*state), 1}, &exec));
    assert_ok(qn_comm_set_transport(world, exec, QN_TRANSPORT_DIRECT));
    ring r = make_ring(world, exec);
    assert_ok(pass_on_and_sum(&r));
    assert_ok(qn_listen(exec, &(qn_listener){count_waits, ignore_end, .context = &waits}));
    for (int round = 0; round < 3; round++) assert_ok(pass_on_and_sum(&r));
    assert_int_equal(waits, 0);
    qn_halo_destroy(r.halo);
    qn_exec_destroy(exec);
    assert_ok(qn_comm_set_transport(world, *state, QN_TRANSPORT_AUTO));
}

/* Only so can the slow rank be told from those that wait for it. */
static void waiting_for_a_late_rank_counts_as_traffic(void **state) {
    qn_exec *exec = *state;
    if (ranks == 1) skip();
    assert_ok(qn_comm_set_transport(world, exec, QN_TRANSPORT_DIRECT));
    ring r = make_ring(world, exec);
    assert_ok(pass_on_and_sum(&r));
    for (int sums = 0; sums < 2; sums++) {
        assert_ok(qn_fence(exec));
        qn_comm_barrier(world);
        const double before = qn_comm_traffic(world).seconds;
        if (my_rank == 0) nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
        assert_ok(sums ? qn_comm_sum_device(world, exec, qn_view_range(r.values, 1, 2))
                       : qn_halo_forward(r.halo, r.values));
        assert_ok(qn_fence(exec));
        const double waited = qn_comm_traffic(world).seconds - before;
        double all[MOST_RANKS];
        qn_comm_gather(world, &waited, sizeof waited, all);
        assert_true(all[1] > all[0]);
    }
    qn_halo_destroy(r.halo);
    assert_ok(qn_comm_set_transport(world, exec, QN_TRANSPORT_AUTO));
}

/* ---- What is not there ---- */

static void a_transport_that_the_back_end_lacks_is_refused(void **state) {
    qn_exec *exec = *state;
    const qn_transport lacking = qn_exec_is_host(exec) ? QN_TRANSPORT_STAGED : QN_TRANSPORT_MPI;
    assert_fails(qn_comm_set_transport(world, exec, lacking), QN_BAD_INPUT, "has no");
    if (qn_exec_backend(exec) != QN_BACKEND_CUDA)
        assert_fails(qn_comm_set_transport(world, exec, QN_TRANSPORT_GPU_AWARE), QN_BAD_INPUT,
                     "no gpu-aware transport");
    else if (!qn_comm_gpu_aware(world))
        assert_fails(qn_comm_set_transport(world, exec, QN_TRANSPORT_GPU_AWARE), QN_SYSTEM_FAILED,
                     "does not report support");
    assert_int_equal(qn_comm_transport(world), QN_TRANSPORT_AUTO);
}

/* A limit on the size of files keeps the last rank from making shared memory. */
static void a_rank_that_cannot_share_memory_is_reached_through_mpi(void **state) {
    qn_exec *exec = *state;
    if (ranks == 1 || qn_exec_backend(exec) == QN_BACKEND_CUDA) skip();
    qn_comm *comm;
    struct rlimit usual;
    assert_ok(qn_comm_split(world, 0, &comm));
    getrlimit(RLIMIT_FSIZE, &usual);
    if (my_rank == ranks - 1) setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, usual.rlim_max});
    assert_fails(qn_comm_set_transport(comm, exec, QN_TRANSPORT_DIRECT), QN_SYSTEM_FAILED,
                 "cannot reach each other's memory");
    ring r = make_ring(comm, exec);
    assert_ok(qn_halo_forward(r.halo, r.values));
    assert_ok(qn_comm_sum_device(comm, exec, qn_view_range(r.values, 1, 2)));
    setrlimit(RLIMIT_FSIZE, &usual);

    double value;
    assert_ok(read_second(&r, &value));
    assert_true(2 * value == ranks * (ranks + 1));
    const char *used = qn_comm_transports_in_use(comm);
    assert_non_null(strstr(used, qn_exec_is_host(exec) ? "mpi" : "staged"));
    assert_true((strstr(used, "direct") != NULL) == (ranks > 2));
    qn_halo_destroy(r.halo);
    qn_comm_finish(comm);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_fields_arrive_as_plans_grow_and_shrink),
        cmocka_unit_test(plans_in_flight_may_end_in_any_order),
        cmocka_unit_test(reverse_sums_follow_the_send_list),
        cmocka_unit_test(sums_have_one_order_on_the_host_and_every_transport),
        cmocka_unit_test(a_graph_replays_exchanges_and_counts_their_traffic),
        cmocka_unit_test(direct_exchanges_and_sums_leave_the_host_out),
        cmocka_unit_test(waiting_for_a_late_rank_counts_as_traffic),
        cmocka_unit_test(a_transport_that_the_back_end_lacks_is_refused),
        cmocka_unit_test(a_rank_that_cannot_share_memory_is_reached_through_mpi)};
    return qn_test_each_backend(tests);
}
