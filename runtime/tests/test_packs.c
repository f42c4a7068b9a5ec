#include "pack_kernels.h"
#include "testing/arrays.h"

#ifdef EXPECTED_SVE_BITS
_Static_assert(QN_VECTOR_BYTES * 8 == EXPECTED_SVE_BITS, "the flags for SVE had no effect");
#endif

static void packs_agree_with_plain_c(void **state) {
    qn_exec *exec = *state;
    double numbers[PACK_TABLE];
    for (int n = 0; n < PACK_TABLE; n++) numbers[n] = n;
    qn_f64_1d table;
    upload(exec, &table, numbers, PACK_TABLE);
    int64_t failed_line;
    assert_ok(qn_reduce(exec, try_packs, 4096, &failed_line, .table = table.ro));
    assert_int_equal(failed_line, 0);
    qn_view_free(exec, &table);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(packs_agree_with_plain_c)};
    return qn_test_each_backend(tests);
}
