/* The offset scan on CPU threads, in one pass over memory.
 *
 * Threads take cache-sized chunks in turn. While a thread writes the offsets of one chunk, which it
 * has in cache, it adds up its next from memory; between rounds all learn each other's sums. */
#include "../jobs.h"
#include "threads.h"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

enum {
    CHUNK_ITEMS = 1 << 15,
    STRIP_ITEMS = 256, /* reads and writes alternate this finely, so that both are in flight */
    SMALL_ITEMS = 1 << 14,
    UNCACHED_ITEMS = 1 << 23 /* offsets that no cache would keep are stored without reading them */
};

/* ---- A strip's sum, or QN_SCAN_FAULT ---- */

QN_INLINE uint64_t sum_32(const uint32_t *counts, int64_t n) {
    uint32_t sum = 0, bits = 0;
#pragma omp simd reduction(+ : sum) reduction(| : bits)
    for (int64_t i = 0; i < n; i++) {
        sum += counts[i];
        bits |= counts[i];
    }
    if (bits <= UINT32_MAX / STRIP_ITEMS) return sum;
    if (bits > INT32_MAX) return QN_SCAN_FAULT;
    uint64_t wide_sum = 0;
    for (int64_t i = 0; i < n; i++) wide_sum += counts[i];
    return wide_sum;
}

QN_INLINE uint64_t sum_64(const uint64_t *counts, int64_t n) {
    uint64_t sum = 0, bits = 0;
#pragma omp simd reduction(+ : sum) reduction(| : bits)
    for (int64_t i = 0; i < n; i++) {
        sum += counts[i];
        bits |= counts[i];
    }
    if (bits < QN_SCAN_FAULT / STRIP_ITEMS) return sum;
    sum = 0;
    for (int64_t i = 0; i < n; i++) sum = qn_add_counts(sum, counts[i]);
    return sum;
}

/* ---- A strip's offsets, from `start`; each gives the next strip's. They wrap after a fault. ----
 */

QN_INLINE uint32_t write_32(const uint32_t *counts, uint32_t *offsets, int64_t n, uint32_t start,
                            QN_UNUSED bool streams) {
    int64_t i = 0;
#if defined(__AVX512F__)
    const __m512i zero = _mm512_setzero_si512(), last_lane = _mm512_set1_epi32(15);
    __m512i carry = _mm512_set1_epi32((int)start);
    for (; i + 16 <= n; i += 16) {
        const __m512i own = _mm512_loadu_si512(counts + i);
        __m512i sums = _mm512_add_epi32(own, _mm512_alignr_epi32(own, zero, 15));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 14));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 12));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 8));
        const __m512i result = _mm512_add_epi32(carry, _mm512_sub_epi32(sums, own));
        if (streams)
            _mm512_stream_si512((__m512i *)(offsets + i), result);
        else
            _mm512_storeu_si512(offsets + i, result);
        carry = _mm512_add_epi32(carry, _mm512_permutexvar_epi32(last_lane, sums));
    }
    start = (uint32_t)_mm_cvtsi128_si32(_mm512_castsi512_si128(carry));
#elif defined(__AVX2__)
    const __m256i last_lane = _mm256_set1_epi32(7);
    __m256i carry = _mm256_set1_epi32((int)start);
    for (; i + 8 <= n; i += 8) {
        const __m256i own = _mm256_loadu_si256((const __m256i *)(counts + i));
        __m256i sums = _mm256_add_epi32(own, _mm256_slli_si256(own, 4));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
        const __m256i half_sums = _mm256_shuffle_epi32(sums, 0xFF);
        sums = _mm256_add_epi32(sums, _mm256_permute2x128_si256(half_sums, half_sums, 0x08));
        const __m256i result = _mm256_add_epi32(carry, _mm256_sub_epi32(sums, own));
        if (streams)
            _mm256_stream_si256((__m256i *)(offsets + i), result);
        else
            _mm256_storeu_si256((__m256i *)(offsets + i), result);
        carry = _mm256_add_epi32(carry, _mm256_permutevar8x32_epi32(sums, last_lane));
    }
    start = (uint32_t)_mm_cvtsi128_si32(_mm256_castsi256_si128(carry));
#endif
    for (; i < n; i++) {
        const uint32_t count = counts[i];
        offsets[i] = start;
        start += count;
    }
    return start;
}

QN_INLINE uint64_t write_32_as_64(const uint32_t *counts, uint64_t *offsets, int64_t n,
                                  uint64_t start) {
    QN_UNROLL(4)
    for (int64_t i = 0; i < n; i++) {
        offsets[i] = start;
        start += counts[i];
    }
    return start;
}

QN_INLINE uint64_t write_64(const uint64_t *counts, uint64_t *offsets, int64_t n, uint64_t start) {
    QN_UNROLL(4)
    for (int64_t i = 0; i < n; i++) {
        const uint64_t count = counts[i];
        offsets[i] = start;
        start += count;
    }
    return start;
}

/* ---- Chunks ---- */

QN_INLINE uint64_t sum_strip(const qn_scan_job *job, int64_t at, int64_t n) {
    return job->types == QN_SCAN_I64 ? sum_64((const uint64_t *)job->counts + at, n)
                                     : sum_32((const uint32_t *)job->counts + at, n);
}

QN_INLINE uint64_t write_strip(const qn_scan_job *job, int64_t at, int64_t n, uint64_t start) {
    const uint32_t *narrow = job->counts;
    const uint64_t *wide = job->counts;
    if (job->types == QN_SCAN_I32)
        return write_32(narrow + at, (uint32_t *)job->offsets + at, n, (uint32_t)start,
                        job->n >= UNCACHED_ITEMS && (uintptr_t)job->offsets % QN_VECTOR_BYTES == 0);
    uint64_t *offsets = (uint64_t *)job->offsets + at;
    return job->types == QN_SCAN_I64 ? write_64(wide + at, offsets, n, start)
                                     : write_32_as_64(narrow + at, offsets, n, start);
}

/* Writes the offsets of `now` from `start`, and gives the sum of `next`. Either may be empty. */
static uint64_t write_and_sum(qn_scan_job job, qn_span now, uint64_t start, qn_span next) {
    uint64_t sum = 0;
    while (now.begin < now.end || next.begin < next.end) {
        const int64_t to_sum = QN_MIN(next.end - next.begin, STRIP_ITEMS);
        const int64_t to_write = QN_MIN(now.end - now.begin, STRIP_ITEMS);
        if (to_sum > 0) sum = qn_add_counts(sum, sum_strip(&job, next.begin, to_sum));
        if (to_write > 0) start = write_strip(&job, now.begin, to_write, start);
        next.begin += to_sum;
        now.begin += to_write;
    }
    return sum;
}

typedef struct {
    qn_scan_job job;
    uint64_t *sums; /* one for each thread, for odd and for even rounds */
} scan_context;

static void store_total(const qn_scan_job *job, uint64_t total) {
    const bool narrow = job->types == QN_SCAN_I32;
    const int64_t last = qn_last_offset(total, narrow ? sizeof(int32_t) : sizeof(int64_t));
    if (narrow)
        ((int32_t *)job->offsets)[job->n] = (int32_t)last;
    else
        ((int64_t *)job->offsets)[job->n] = last;
    if (job->total) *job->total = last;
}

static void scan_on_thread(void *untyped, qn_team *team) {
    const scan_context *context = untyped;
    const int64_t n = context->job.n, threads = team->size;
    const int64_t chunk = QN_MIN(qn_round_up(qn_ceil_div(n, threads), STRIP_ITEMS), CHUNK_ITEMS);
    qn_span now = {0, 0};
    uint64_t start = 0, total = 0;
    for (int64_t round = 0; round * threads * chunk < n; round++) {
        const int64_t first = QN_MIN((round * threads + team->rank) * chunk, n);
        const qn_span next = {first, QN_MIN(first + chunk, n)};
        uint64_t *sums = context->sums + round % 2 * threads;
        sums[team->rank] = write_and_sum(context->job, now, start, next);
        qn_team_barrier(team);
        for (int other = 0; other < threads; other++) {
            if (other == team->rank) start = total;
            total = qn_add_counts(total, sums[other]);
        }
        now = next;
    }
    write_and_sum(context->job, now, start, (qn_span){0, 0});
#if defined(__AVX2__)
    _mm_sfence();
#endif
    if (team->rank == 0) store_total(&context->job, total);
}

qn_status qn_host_offset_scan(qn_exec *exec, const qn_scan_job *job) {
    void *sums = NULL;
    QN_TRY(qn_workspace(exec, 2 * qn_most_threads(exec) * (int64_t)sizeof(uint64_t), &sums));
    scan_context context = {*job, sums};
    return qn_run_threads(exec, "qn_offset_scan", job->n < SMALL_ITEMS, scan_on_thread, &context);
}
