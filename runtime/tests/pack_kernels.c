#include "pack_kernels.h"

#include <quern/random_pack.h>

#define EXPECT(condition) *failed = (condition) ? *failed : __LINE__

/* In lane n, the value of the pack must be that of the scalar expression. */
#define EXPECT_LANES(lanes, value, expected)                                                       \
    for (int n = 0; n < (lanes); n++) EXPECT(qn_pack_lane(value, n) == (expected))

/* Small whole numbers, whose sums and products are exact in both precisions. */
QN_KERNEL_INLINE int draw(qn_random *random) {
    return (int)(qn_random_uniform(random) * 17) - 8;
}

#define TRY_ARITHMETIC(pack, mask, real, lanes)                                                    \
    real x[(lanes) + 1], y[lanes], out[(lanes) + 1];                                               \
    for (int n = 0; n <= (lanes); n++) x[n] = (real)draw(random);                                  \
    for (int n = 0; n < (lanes); n++) y[n] = (real)draw(random);                                   \
    const pack a = pack##_load(x), b = pack##_load(y), nan = pack##_of(NAN);                       \
    const int count = (int)(qn_random_uniform(random) * ((lanes) + 3));                            \
    const mask first = pack##_first(count), less = pack##_less(a, b);                              \
    EXPECT_LANES(lanes, pack##_load(x + 1), x[n + 1]);                                             \
    EXPECT_LANES(lanes, pack##_load_masked(x, first), n < count ? x[n] : 0);                       \
    EXPECT_LANES(lanes, pack##_keep(less &first, a), x[n] < y[n] && n < count ? x[n] : 0);         \
    EXPECT_LANES(lanes, pack##_keep(pack##_less_masked(first, b, a), a),                           \
                 y[n] < x[n] && n < count ? x[n] : 0);                                             \
    EXPECT_LANES(lanes, pack##_select(pack##_at_most(a, b), a, -b), x[n] <= y[n] ? x[n] : -y[n]);  \
    EXPECT_LANES(lanes, pack##_keep(pack##_less(nan, a) | pack##_at_most(a, nan), a), 0);          \
    EXPECT_LANES(lanes, pack##_min(a, b) - pack##_max(a, b), -fabs((double)(x[n] - y[n])));        \
    EXPECT_LANES(lanes, pack##_min(nan, b) + pack##_max(nan, b), 2 * y[n]);                        \
    EXPECT_LANES(lanes, pack##_sqrt(a *a), fabs((double)x[n]));                                    \
    EXPECT_LANES(lanes, pack##_fma(a, b, a), x[n] * y[n] + x[n]);                                  \
    for (int form = 0; form < 3; form++) {                                                         \
        for (int n = 0; n <= (lanes); n++) out[n] = 99;                                            \
        if (form == 0) pack##_store(out, a);                                                       \
        if (form == 1) pack##_store_masked(out, first, a);                                         \
        if (form == 2) pack##_store_first(out, a, count);                                          \
        for (int n = 0; n <= (lanes); n++)                                                         \
            EXPECT(out[n] == (n < (lanes) && (form == 0 || n < count) ? x[n] : 99));               \
    }                                                                                              \
    real sum = 0;                                                                                  \
    pack rows[lanes];                                                                              \
    for (int n = 0; n < (lanes); n++) sum += x[n], rows[n] = a + (real)(100 * n);                  \
    EXPECT(pack##_sum(a) == sum);                                                                  \
    pack##_transpose(rows);                                                                        \
    for (int row = 0; row < (lanes); row++) EXPECT_LANES(lanes, rows[row], x[row] + (real)(100 * n))

QN_KERNEL_INLINE void try_doubles(qn_random *random, int64_t *failed) {
    TRY_ARITHMETIC(qn_pack, qn_mask, double, QN_PACK);
}

QN_KERNEL_INLINE void try_floats(qn_random *random, int64_t *failed) {
    TRY_ARITHMETIC(qn_pack_f32, qn_mask_f32, float, QN_PACK_F32);
}

QN_KERNEL_INLINE void try_functions(qn_random *random, unsigned bits, int64_t *failed) {
    double x[QN_PACK];
    QN_EACH_LANE(n) x[n] = qn_exp(1200 * (qn_random_uniform(random) - 0.5));
    const qn_pack a = qn_pack_load(x), root = qn_pack_rsqrt(a);
    const qn_pack inverse = qn_pack_reciprocal(qn_mask_of_bits(bits), a);
    const qn_pack negative = qn_pack_reciprocal(qn_mask_of_bits(bits), -a);
    QN_EACH_LANE(n) {
        EXPECT(fabs(qn_pack_lane(negative, n) * x[n] + (bits >> n & 1)) < 1e-15);
        EXPECT(fabs(qn_pack_lane(root, n) * sqrt(x[n]) - 1) < 1e-15);
        EXPECT(fabs(qn_pack_lane(inverse, n) * x[n] - (bits >> n & 1)) < 1e-15);
        x[n] = 1400 * (qn_random_uniform(random) - 0.5);
    }
    const qn_pack power = qn_pack_exp(qn_pack_load(x));
    QN_EACH_LANE(n) EXPECT(fabs(qn_pack_lane(power, n) / exp(x[n]) - 1) < 1e-15);
}

QN_KERNEL_INLINE void try_shuffles(qn_random *random, unsigned bits, int64_t *failed) {
    double x[QN_PACK], sum = 0;
    qn_pack rows[QN_PACK];
    QN_EACH_LANE(n) sum += x[n] = draw(random);
    const qn_pack a = qn_pack_load(x);
    const qn_pack packed = qn_pack_compress(bits, a), spread = qn_pack_expand(bits, a);
    EXPECT(qn_mask_bits(qn_mask_of_bits(bits)) == bits);
    for (int n = 0, taken = 0; n < QN_PACK; n++) {
        EXPECT(qn_pack_lane(spread, n) == (bits >> n & 1 ? x[taken] : 0));
        if (bits >> n & 1) EXPECT(qn_pack_lane(packed, taken) == x[n]), taken++;
        rows[n] = a * (double)n;
    }
    EXPECT_LANES(QN_PACK, qn_pack_sums(rows), sum * n);
}

QN_KERNEL_INLINE void try_gathers(qn_random *random, const double *table, int64_t *failed) {
    int32_t places[QN_PACK];
    QN_EACH_LANE(n) places[n] = (int32_t)(qn_random_uniform(random) * QN_MAX_PACK);
    const qn_pack_index at = qn_pack_index_load(places);
    qn_pack columns[4];
    qn_pack_gather4(table, at, columns);
    for (int c = 0; c < 4; c++) EXPECT_LANES(QN_PACK, columns[c], 4 * places[n] + c);
    EXPECT_LANES(QN_PACK, qn_pack_gather(table, at + qn_pack_index_of(9)), places[n] + 9);
    EXPECT_LANES(QN_PACK, qn_pack_gather_row(table + 3, QN_MAX_PACK, at), places[n] + 3);
    EXPECT_LANES(QN_PACK, qn_pack_gather_row(table, PACK_TABLE, at * 5), places[n] * 5);
    EXPECT_LANES(QN_PACK, qn_pack_floor_index(qn_pack_of_index(at) - 1.25, 4),
                 QN_MAX(0, QN_MIN(places[n] - 2, 4)));
    const qn_pack_index lost = qn_pack_floor_index(qn_pack_of(NAN), 4);
    QN_EACH_LANE(n) EXPECT(qn_pack_lane(lost, n) >= 0 && qn_pack_lane(lost, n) <= 4);
}

QN_KERNEL_INLINE void try_random_blocks(qn_random *random, qn_random_key key, int64_t *failed) {
    int64_t id[QN_PACK];
    int32_t salt[QN_PACK];
    uint64_t first[QN_PACK], second[QN_PACK];
    QN_EACH_LANE(n)
        id[n] = (int64_t)(qn_random_uniform(random) * 0x1p62), salt[n] = 8 + draw(random);
    qn_random_blocks(key, id, salt, 3, first, second);
    QN_EACH_LANE(n) {
        qn_random_key salted = key;
        salted.salt += (uint32_t)salt[n];
        const qn_random_block block = qn_random_block_at(salted, (uint64_t)id[n], 3);
        EXPECT(first[n] == block.first && second[n] == block.second);
    }
}

QN_REDUCE_KERNEL(try_packs, k, i, last_failed, qn_max_i64) {
    const qn_random_key key = qn_random_key_for(13, 0, 0);
    qn_random random = qn_random_start(key, (uint64_t)i);
    const unsigned bits = (unsigned)i % (1U << QN_PACK);
    int64_t failed = 0;
    try_doubles(&random, &failed);
    try_floats(&random, &failed);
    try_functions(&random, bits, &failed);
    try_shuffles(&random, bits, &failed);
    try_gathers(&random, k->table.data, &failed);
    try_random_blocks(&random, key, &failed);
    *last_failed = QN_MAX(*last_failed, failed);
}
