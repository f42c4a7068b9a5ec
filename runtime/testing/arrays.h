/* Test data, and its way to the device and back. */
#ifndef QUERN_TESTING_ARRAYS_H
#define QUERN_TESTING_ARRAYS_H

#include <quern/random.h>

#include "testing/backends.h"

enum { MOST_ITEMS = 400003 };

/* Around the widths of vectors, words, GPU tiles and CPU chunks. */
static const int64_t awkward_sizes[] QN_UNUSED = {
    0, 1, 2, 15, 17, 63, 64, 65, 257, 4095, 4096, 4097, 8192, 8193, 16385, 98304, MOST_ITEMS};

#define EACH_SIZE(n)                                                                               \
    for (int64_t size_index = 0, n = 0;                                                            \
         size_index < QN_COUNT_OF(awkward_sizes) && ((n) = awkward_sizes[size_index], true);       \
         size_index++)

static inline qn_random seeded(uint64_t seed) {
    return qn_random_start(qn_random_key_for(seed, 0, 0), 0);
}

/* Creates a device view that holds the first `count` elements of a host array. */
#define upload(exec, view, array, count)                                                           \
    do {                                                                                           \
        assert_ok(qn_view_create(exec, view, #array, QN_DEVICE | QN_UNINITIALIZED, count));        \
        assert_ok(qn_copy_bytes(exec, (view)->data, QN_DEVICE, array, QN_HOST,                     \
                                (count) * (int64_t)sizeof *(array)));                              \
    } while (0)

#define download(exec, array, view)                                                                \
    assert_ok(qn_copy_bytes(exec, array, QN_HOST, (view).data, QN_DEVICE,                          \
                            (view).extent[0] * (int64_t)sizeof *(array)))

#define assert_near(found, expected, tolerance)                                                    \
    qn_assert_near(found, expected, tolerance, __FILE__, __LINE__)

static inline void qn_assert_near(double found, double expected, double tolerance, const char *file,
                                  int line) {
    if (fabs(found - expected) <= tolerance) return;
    print_error("%.17g is not within %g of %.17g\n", found, tolerance, expected);
    _fail(file, line);
}

/* cmocka's own would print every byte that differs. */
#define assert_same(found, expected, count)                                                        \
    for (int64_t element = 0, elements = (count); element < elements; element++)                   \
        if (memcmp((const char *)&(found)[element], (const char *)&(expected)[element],            \
                   sizeof *(found)) != 0)                                                          \
    fail_msg("%s[%ld] of %ld is %.17g, not %.17g", #found, (long)element, (long)elements,          \
             (double)(found)[element], (double)(expected)[element])

#endif
