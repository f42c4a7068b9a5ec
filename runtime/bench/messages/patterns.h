/* The patterns of messages that are timed, each on a field whose right values are known. */
#ifndef QUERN_BENCH_PATTERNS_H
#define QUERN_BENCH_PATTERNS_H

#include <quern/halo.h>

typedef enum { LATENCY, BANDWIDTH, HALO, ALLREDUCE, PATTERNS } pattern;

enum { NEIGHBOURS = 26 };

typedef struct {
    pattern kind;
    qn_comm *comm;
    qn_exec *exec;
    qn_f64_1d field; /* the items that this rank sends, and then those that it receives */
    qn_i32_1d index; /* 0, 1, 2... */
    qn_halo *out, *back;
    int64_t items;
    qn_halo_block sources[NEIGHBOURS];
    int source_count;
    int64_t fills; /* each gives other values, so that an earlier message cannot pass for new */
} exchange;

/* Local. Room for messages of up to `most_bytes`. Free it even after a failure. */
qn_status exchange_create(exchange *e, qn_comm *comm, qn_exec *exec, pattern kind,
                          int64_t most_bytes) QN_MUST_CHECK;
void exchange_free(exchange *e);

/* Collective, as are the rest. Sets the size, and zeroes what is summed over and over. */
qn_status exchange_prepare(exchange *e, int64_t bytes) QN_MUST_CHECK;

/* Queues one exchange. That of LATENCY is a round trip. */
qn_status exchange_run(exchange *e) QN_MUST_CHECK;

/* Makes one of fresh values, and adds the number of wrong items on this rank to *errors. */
qn_status exchange_verify(exchange *e, int64_t *errors) QN_MUST_CHECK;

#endif
