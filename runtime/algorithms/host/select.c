/* Ordered selection on CPU threads. Each thread boils its share of the items down to a bit each,
 * learns how many passed on lower threads, and turns its bits into indices. */
#include "../jobs.h"
#include "threads.h"

#if defined(__SSE2__)
#include <immintrin.h>
#endif

enum { WORD_ITEMS = 64, SMALL_ITEMS = 1 << 13 };

/* ---- Testing: bit i of a word tells whether its i-th item passes ---- */

QN_INLINE uint64_t test_one_by_one(const qn_select_job *job, int64_t first, int64_t count) {
    uint64_t word = 0;
    if (job->by_flag) {
        for (int64_t i = 0; i < count; i++) word |= (uint64_t)(job->flags[first + i] != 0) << i;
        return word;
    }
    for (int64_t i = 0; i < count; i++) {
        const double x = job->x[(first + i) * job->stride];
        word |= (uint64_t)((x >= job->lo) & (x <= job->hi)) << i;
    }
    return word;
}

QN_INLINE uint64_t test_flags(const qn_select_job *job, int64_t first) {
#if defined(__AVX512BW__)
    const __m512i flags = _mm512_loadu_si512(job->flags + first);
    return _mm512_test_epi8_mask(flags, flags);
#elif defined(__SSE2__)
    uint64_t zeros = 0;
    for (int i = 0; i < WORD_ITEMS; i += 16) {
        const __m128i flags = _mm_loadu_si128((const __m128i *)(job->flags + first + i));
        zeros |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(flags, _mm_setzero_si128())) << i;
    }
    return ~zeros;
#else
    return test_one_by_one(job, first, WORD_ITEMS);
#endif
}

QN_INLINE uint64_t test_contiguous(const qn_select_job *job, int64_t first) {
#if defined(__AVX512F__)
    const __m512d lo = _mm512_set1_pd(job->lo), hi = _mm512_set1_pd(job->hi);
    uint64_t word = 0;
    for (int i = 0; i < WORD_ITEMS; i += 8) {
        const __m512d x = _mm512_loadu_pd(job->x + first + i);
        const __mmask8 above = _mm512_cmp_pd_mask(x, lo, _CMP_GE_OQ);
        word |= (uint64_t)_mm512_mask_cmp_pd_mask(above, x, hi, _CMP_LE_OQ) << i;
    }
    return word;
#elif defined(__AVX__)
    const __m256d lo = _mm256_set1_pd(job->lo), hi = _mm256_set1_pd(job->hi);
    uint64_t word = 0;
    for (int i = 0; i < WORD_ITEMS; i += 4) {
        const __m256d x = _mm256_loadu_pd(job->x + first + i);
        const __m256d inside =
            _mm256_and_pd(_mm256_cmp_pd(x, lo, _CMP_GE_OQ), _mm256_cmp_pd(x, hi, _CMP_LE_OQ));
        word |= (uint64_t)_mm256_movemask_pd(inside) << i;
    }
    return word;
#else
    return test_one_by_one(job, first, WORD_ITEMS);
#endif
}

/* Fills a range of words, and gives the number of items that pass. */
static int64_t test_items(qn_select_job job, qn_span share, uint64_t *words) {
    int64_t passed = 0;
    for (int64_t w = share.begin; w < share.end; w++) {
        const int64_t first = w * WORD_ITEMS, count = QN_MIN(job.n - first, WORD_ITEMS);
        uint64_t word;
        if (count == WORD_ITEMS && job.by_flag)
            word = test_flags(&job, first);
        else if (count == WORD_ITEMS && job.stride == 1)
            word = test_contiguous(&job, first);
        else
            word = test_one_by_one(&job, first, count);
        words[w] = word;
        passed += __builtin_popcountll(word);
    }
    return passed;
}

/* ---- Listing ---- */

/* May also scribble on the rest of the next WORD_ITEMS elements, to save unpredictable branches. */
QN_INLINE void list_loosely(uint64_t word, int32_t first, int32_t *list) {
#if defined(__AVX512F__)
    const __m512i lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    for (int i = 0; i < WORD_ITEMS; i += 16) {
        const __mmask16 part = (__mmask16)(word >> i);
        const __m512i items = _mm512_add_epi32(lanes, _mm512_set1_epi32(first + i));
        _mm512_storeu_si512(list, _mm512_mask_compress_epi32(items, part, items));
        list += __builtin_popcount(part);
    }
#else
    for (; word != 0; list += 8) {
        for (int i = 0; i < 8; i++) {
            list[i] = first + __builtin_ctzll(word | (uint64_t)1 << 63);
            word &= word - 1;
        }
    }
#endif
}

/* Fills exactly list[at] to list[end - 1]. */
static void list_items(const uint64_t *words, qn_span share, int32_t *list, int64_t at,
                       int64_t end) {
    for (int64_t w = share.begin; w < share.end && at < end; w++) {
        const int32_t first = (int32_t)(w * WORD_ITEMS);
        uint64_t word = words[w];
        if (word != 0 && at + WORD_ITEMS <= end) {
            list_loosely(word, first, list + at);
            at += __builtin_popcountll(word);
        } else {
            for (; word != 0 && at < end; word &= word - 1)
                list[at++] = first + __builtin_ctzll(word);
        }
    }
}

typedef struct {
    qn_select_job job;
    uint64_t *words;
} select_context;

static void select_on_thread(void *untyped, qn_team *team) {
    const select_context *context = untyped;
    const qn_select_job *job = &context->job;
    const qn_span share = qn_even_share(qn_ceil_div(job->n, WORD_ITEMS), team->rank, team->size);
    const int64_t passed = test_items(*job, share, context->words);
    int64_t at = passed, total = 0;
    qn_team_prefix(team, qn_sum_i64, &at, &total);
    list_items(context->words, share, job->list, at, QN_MIN(at + passed, job->capacity));
    if (team->rank == 0) *job->count = total;
}

qn_status qn_host_select(qn_exec *exec, const qn_select_job *job) {
    void *words = NULL;
    QN_TRY(qn_workspace(exec, qn_ceil_div(job->n, WORD_ITEMS) * (int64_t)sizeof(uint64_t), &words));
    select_context context = {*job, words};
    return qn_run_threads(exec, "qn_select", job->n < SMALL_ITEMS, select_on_thread, &context);
}
