#include "testing/arrays.h"
#include "testing/ranks.h"

#include <quern/route.h>

#include <stdlib.h>

typedef struct {
    int64_t key;
    qn_span to;
} letter;

enum { LETTERS = 3000 };

static qn_span address_of(QN_UNUSED const void *context, const void *item) {
    return ((const letter *)item)->to;
}

/* For one rank, several or all. */
static letter letter_of(int64_t key) {
    qn_random random = seeded((uint64_t)key);
    const int64_t first = (int64_t)(qn_random_uniform(&random) * ranks);
    const int64_t count = (int64_t)(qn_random_uniform(&random) * (double)(ranks - first)) + 1;
    return (letter){key, {first, first + (key % 2 ? 1 : count)}};
}

/* Letters 0, `stride`, 2 `stride` and so on, dealt to the first `writers` ranks. */
static qn_parcels write_letters(int count, int64_t stride, int writers) {
    letter *letters = my_rank < writers ? malloc(LETTERS * sizeof *letters) : NULL;
    qn_parcels parcels = {letters, 0, sizeof *letters};
    for (int n = my_rank; letters && n < count; n += writers)
        letters[parcels.count++] = letter_of(n * stride);
    return parcels;
}

static void each_addressee_gets_one_copy(QN_UNUSED void **state) {
    const int counts[] = {0, 1, 7, LETTERS};
    for (int trial = 0; trial < 2 * QN_COUNT_OF(counts); trial++) {
        const int count = counts[trial / 2];
        qn_parcels parcels = write_letters(count, 1, trial % 2 ? ranks : 1);
        const int64_t before = qn_comm_traffic(world).messages;
        assert_ok(qn_comm_route(world, &parcels, address_of, NULL));
        assert_true(qn_comm_traffic(world).messages - before <= 2 * ceil(log2(ranks)));
        int copies[LETTERS] = {0};
        for (int64_t n = 0; n < parcels.count; n++) copies[((letter *)parcels.items)[n].key]++;
        for (int key = 0; key < count; key++) {
            const qn_span to = letter_of(key).to;
            const bool for_me = my_rank >= to.begin && my_rank < to.end;
            assert_int_equal(copies[key], for_me);
        }
        free(parcels.items);
    }
}

static void equal_keys_meet_and_any_stride_is_spread_evenly(QN_UNUSED void **state) {
    const int64_t strides[] = {1, 30, INT64_C(1) << 40};
    for (int s = 0; s < QN_COUNT_OF(strides); s++) {
        int balance[LETTERS] = {0};
        for (int pass = 0; pass < 2; pass++) {
            qn_parcels parcels = write_letters(LETTERS, strides[s], pass ? ranks : 1);
            assert_ok(qn_comm_scatter(world, &parcels));
            assert_int_equal(qn_comm_reduce_i64(world, QN_OP_SUM, parcels.count), LETTERS);
            assert_true((double)parcels.count < 1.25 * LETTERS / ranks);
            for (int64_t n = 0; n < parcels.count; n++)
                balance[((letter *)parcels.items)[n].key / strides[s]] += pass ? -1 : 1;
            free(parcels.items);
        }
        for (int n = 0; n < LETTERS; n++) assert_int_equal(balance[n], 0);
    }
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_addressee_gets_one_copy),
        cmocka_unit_test(equal_keys_meet_and_any_stride_is_spread_evenly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
