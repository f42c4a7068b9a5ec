/* Items come out in id order, in small pieces, however they are numbered and spread. */
#include <stdlib.h>

#include "io/id_buckets.h"
#include "testing/arrays.h"
#include "testing/ranks.h"

enum { MANY = 200003 };

typedef struct {
    int64_t id, place;
} item;

typedef enum { SCATTERED, IN_BLOCKS, ON_ONE_RANK, SPREADS } spread;

/* Ids crowd at first and then grow sparse, as under an inflow. */
static int64_t id_at(int64_t place) {
    return place < MANY / 2 ? place - 7 : place * place * 100003;
}

typedef struct {
    item *held;
    qn_piece_order order;
    int64_t seen, longest, next;
} trial;

static qn_status read_ids(void *context, qn_span slots, int64_t *ids) {
    const trial *t = context;
    for (int64_t slot = slots.begin; slot < slots.end; slot++) *ids++ = t->held[slot].id;
    return QN_OK;
}

static qn_status read_items(void *context, const int32_t *slots, int64_t count, void *items) {
    trial *t = context;
    t->longest = QN_MAX(t->longest, count);
    for (int64_t n = 0; n < count; n++) ((item *)items)[n] = t->held[slots[n]];
    return QN_OK;
}

static qn_status check_piece(void *context, int64_t first, int64_t count, const void *items) {
    trial *t = context;
    for (int64_t n = 0; n < count; n++) assert_int_equal(((const item *)items)[n].place, first + n);
    if (t->order == QN_PIECES_IN_TURN) {
        int64_t round;
        assert_int_equal(first, t->next + qn_comm_offset(world, count, &round));
        t->next += round;
    }
    t->seen += count;
    t->longest = QN_MAX(t->longest, count);
    return QN_OK;
}

/* Every ninth slot is a hole. */
static qn_items deal(trial *t, int64_t total, spread how) {
    t->held = calloc((size_t)(2 * total + 1), sizeof(item));
    assert_non_null(t->held);
    qn_random random = seeded(3);
    int64_t slots = 0;
    for (int64_t n = 0; n < total; n++) {
        const int64_t place = n * 7919 % total;
        const int64_t holder = how == SCATTERED   ? qn_random_below(&random, (uint32_t)ranks)
                               : how == IN_BLOCKS ? place * ranks / total
                                                  : ranks - 1;
        if (holder != my_rank) continue;
        if (slots % 9 == 0) t->held[slots++].id = QN_NO_ITEM;
        t->held[slots++] = (item){id_at(place), place};
    }
    return (qn_items){slots, sizeof(item), t, read_ids, read_items};
}

static void pieces_are_in_order_and_small(QN_UNUSED void **state) {
    const int64_t totals[] = {0, 1, 4, MANY};
    for (int n = 0; n < QN_COUNT_OF(totals) * SPREADS * 2; n++) {
        trial t = {.order = n % 2};
        const int64_t total = totals[n / 2 / SPREADS];
        const qn_items items = deal(&t, total, n / 2 % SPREADS);
        int64_t counted;
        assert_ok(qn_items_count(world, &items, &counted));
        assert_int_equal(counted, total);
        assert_ok(qn_items_visit(world, &items, t.order, check_piece, &t));
        assert_int_equal(qn_comm_reduce_i64(world, QN_OP_SUM, t.seen), total);
        assert_true(t.longest < MANY / 6);
        free(t.held);
    }
}

typedef enum { CONSECUTIVE, THINNED, BOTH_EXTREMES, CLUSTERED, DOUBLING, NUMBERINGS } numbering;

static int64_t id_in(numbering how, int64_t place) {
    enum { CLUSTER = 3000 };
    if (how == THINNED) return 10 * place + place * place % 7;
    if (how == BOTH_EXTREMES) return place == 0 ? INT64_MIN : place == MANY - 1 ? INT64_MAX : place;
    if (how == CLUSTERED) return (place / CLUSTER << 32) + place % CLUSTER;
    if (how == DOUBLING) return (INT64_C(1) << (12 + place / 4096)) + place % 4096;
    return place;
}

static qn_items deal_numbered(trial *t, numbering how) {
    const qn_items items = deal(t, MANY, SCATTERED);
    for (item *held = t->held; held < t->held + items.slots; held++)
        if (held->id != QN_NO_ITEM) held->id = QN_MAX(id_in(how, held->place), QN_NO_ITEM + 1);
    return items;
}

static void buckets_are_even_and_even_ids_need_no_table_of_them(QN_UNUSED void **state) {
    for (numbering how = 0; how < NUMBERINGS; how++) {
        trial t = {.order = QN_PIECES_IN_TURN};
        qn_items items = deal_numbered(&t, how);
        items.item_bytes = 1 << 20; /* for the most rounds */
        qn_id_buckets buckets;
        assert_ok(qn_id_buckets_choose(world, &items, t.order, &buckets));
        assert_int_equal(buckets.rounds, QN_MOST_ROUNDS);
        assert_true(buckets.fullest <= 2.3 * MANY / QN_MOST_ROUNDS / ranks);
        if (how == CONSECUTIVE) assert_int_equal(buckets.places.range_count, 1);
        if (how == THINNED) assert_true(buckets.places.range_count <= 64);
        if (how == BOTH_EXTREMES) assert_true(buckets.places.range_count <= 256);
        qn_id_buckets_free(&buckets);
        free(t.held);
    }
}

/* Each of the first histogram's bins has one tight cluster, so that they are all equally full. */
static void clusters_that_look_even_are_found_out(QN_UNUSED void **state) {
    enum { CLUSTERS = 64, CLUSTER = 1024 };
    static item held[CLUSTERS * CLUSTER];
    trial t = {.held = held, .order = QN_PIECES_IN_SHARES};
    qn_items items = {0, 1 << 20, &t, read_ids, read_items};
    for (int64_t place = my_rank; place < QN_COUNT_OF(held); place += ranks)
        held[items.slots++].id = (place / CLUSTER << 32) + place % CLUSTER;
    qn_id_buckets buckets;
    assert_ok(qn_id_buckets_choose(world, &items, t.order, &buckets));
    assert_true(buckets.fullest <= 2 * QN_COUNT_OF(held) / QN_MOST_ROUNDS / ranks);
    qn_id_buckets_free(&buckets);
}

static void an_order_shares_out_any_ids(QN_UNUSED void **state) {
    static int64_t ids[MANY];
    static int32_t places[MANY];
    for (numbering how = 0; how < NUMBERINGS; how++) {
        int64_t count = 0;
        for (int64_t n = my_rank; n < MANY; n += ranks, count++) {
            places[count] = (int32_t)(n * 7919 % MANY);
            ids[count] = id_in(how, places[count]);
        }
        qn_id_order *order;
        int32_t *sorted;
        assert_ok(qn_id_order_create(world, ids, count, &order));
        assert_ok(qn_id_order_apply(order, places, sizeof *places, (void **)&sorted));
        const qn_span share = qn_id_order_share(order);
        int64_t total;
        assert_int_equal(qn_comm_offset(world, share.end - share.begin, &total), share.begin);
        assert_int_equal(total, MANY);
        assert_true(share.end - share.begin < 1.5 * MANY / ranks);
        for (int64_t p = share.begin; p < share.end; p++)
            assert_int_equal(sorted[p - share.begin], p);
        free(sorted);
        qn_id_order_destroy(order);
    }
    qn_id_order *order;
    assert_fails(qn_id_order_create(world, (int64_t[]){7, 7}, 2, &order), QN_BAD_INPUT, "id 7");
}

static void a_repeated_id_is_refused(QN_UNUSED void **state) {
    item twins[] = {{5, 0}, {5, 0}};
    trial t = {.held = twins, .order = QN_PIECES_IN_SHARES};
    const qn_items items = {2, sizeof(item), &t, read_ids, read_items};
    assert_int_equal(qn_items_visit(world, &items, t.order, check_piece, &t), QN_BAD_INPUT);
    assert_string_equal(qn_error_message(), "two items have the id 5");
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_in_order_and_small),
        cmocka_unit_test(buckets_are_even_and_even_ids_need_no_table_of_them),
        cmocka_unit_test(clusters_that_look_even_are_found_out),
        cmocka_unit_test(an_order_shares_out_any_ids), cmocka_unit_test(a_repeated_id_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
