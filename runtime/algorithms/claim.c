/* The host's side of the bitset, the pool and the tokens. */
#include <inttypes.h>

#include <quern/bitset.h>
#include <quern/kernel.h>
#include <quern/native.h>
#include <quern/pool.h>
#include <quern/token.h>

static qn_status require_at_least(const char *label, const char *what, int64_t value,
                                  int64_t least) {
    if (value >= least) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s: the %s is %" PRId64 ", but must be at least %" PRId64, label,
                   what, value, least);
}

qn_status qn_bitset_create(qn_exec *exec, qn_bitset *bitset, const char *label, int64_t size) {
    *bitset = (qn_bitset){0};
    QN_TRY(require_at_least(label, "size of a bitset", size, 0));
    QN_TRY(qn_view_create(exec, &bitset->words, label, QN_DEVICE, qn_ceil_div(size, QN_WORD_BITS)));
    bitset->size = size;
    const qn_status status = qn_view_create(exec, &bitset->held, label, QN_DEVICE, 1);
    if (status != QN_OK) qn_bitset_free(exec, bitset);
    return status;
}

void qn_bitset_free(qn_exec *exec, qn_bitset *bitset) {
    qn_view_free(exec, &bitset->words);
    qn_view_free(exec, &bitset->held);
    bitset->size = 0;
}

qn_status qn_bitset_clear(qn_exec *exec, qn_bitset bitset) {
    QN_TRY(qn_view_fill(exec, bitset.words, 0));
    return qn_view_fill(exec, bitset.held, 0);
}

qn_status qn_bitset_count(qn_exec *exec, qn_bitset bitset, int64_t *count) {
    return qn_copy_bytes(exec, count, QN_HOST, bitset.held.data, QN_DEVICE, sizeof *count);
}

qn_status qn_pool_create(qn_exec *exec, qn_pool *pool, const char *label, int64_t chunks,
                         int64_t chunk_bytes) {
    *pool = (qn_pool){0};
    QN_TRY(require_at_least(label, "number of chunks", chunks, 1));
    QN_TRY(require_at_least(label, "size of a chunk", chunk_bytes, 1));
    if (chunk_bytes > INT64_MAX / chunks - QN_POOL_ALIGNMENT) {
        return qn_fail(QN_BAD_INPUT, "%s: %" PRId64 " chunks of %" PRId64 " bytes overflow 64 bits",
                       label, chunks, chunk_bytes);
    }
    const int64_t rounded = qn_round_up(chunk_bytes, QN_POOL_ALIGNMENT);
    QN_TRY(qn_view_create(exec, &pool->memory, label, QN_DEVICE, chunks * rounded));
    pool->chunks = chunks;
    pool->chunk_bytes = rounded;
    const qn_status status =
        qn_view_create(exec, &pool->taken, label, QN_DEVICE, qn_ceil_div(chunks, QN_WORD_BITS));
    if (status != QN_OK) qn_pool_free(exec, pool);
    return status;
}

void qn_pool_free(qn_exec *exec, qn_pool *pool) {
    qn_view_free(exec, &pool->memory);
    qn_view_free(exec, &pool->taken);
    *pool = (qn_pool){0};
}

int64_t qn_concurrency(const qn_exec *exec) {
#if QN_HAVE_CUDA
    enum { MOST_THREADS_PER_MULTIPROCESSOR = 2048 };
    if (qn_exec_backend(exec) == QN_BACKEND_CUDA)
        return (int64_t)qn_cuda_multiprocessors(exec) * MOST_THREADS_PER_MULTIPROCESSOR;
#endif
    const int lanes = qn_exec_backend(exec) == QN_BACKEND_CHECK ? 2 : 1;
    const int team = lanes * qn_team_size_max(exec, 1);
    return QN_MAX(qn_exec_threads(exec), team);
}

qn_status qn_tokens_create(qn_exec *exec, qn_tokens *tokens, const char *label, int64_t size) {
    *tokens = (qn_tokens){0};
    QN_TRY(require_at_least(label, "number of tokens", size, 0));
    const int64_t count = size > 0 ? size : qn_concurrency(exec);
    const int64_t spacing = qn_exec_is_host(exec) ? 32 : 1; /* CPU threads share no cache lines */
    QN_TRY(qn_view_create(exec, &tokens->locks, label, QN_DEVICE, count, spacing));
    tokens->size = count;
    return QN_OK;
}

void qn_tokens_free(qn_exec *exec, qn_tokens *tokens) {
    qn_view_free(exec, &tokens->locks);
    tokens->size = 0;
}
