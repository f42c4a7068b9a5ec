#ifndef QUERN_ALGORITHMS_TESTS_CLAIM_KERNELS_H
#define QUERN_ALGORITHMS_TESTS_CLAIM_KERNELS_H

#include <quern/bitset.h>
#include <quern/kernel.h>
#include <quern/pool.h>
#include <quern/token.h>

typedef enum {
    ACQUIRE_BIT,
    ACQUIRE_AND_COUNT,
    RELEASE_BIT,
    IS_HELD,
    TAKE_CHUNK,    /* answers with the chunk's offset in bytes */
    RELEASE_CHUNK, /* is given one */
    RELEASE_TOKEN
} request;

/* Replaces each value by the answer to a request about it. */
typedef struct {
    request what;
    qn_i64_1d values;
    qn_bitset bitset;
    qn_pool pool;
    qn_tokens tokens;
} ask_args;
QN_DECLARE_KERNEL(ask);

/* Each iteration adds one, without atomics, to the tally of a token and of a bit that it holds. */
typedef struct {
    qn_tokens tokens;
    qn_bitset bitset;
    qn_i64_1d tallies;
} tally_args;
typedef tally_args tally_by_token_args, tally_by_bit_args;
QN_DECLARE_KERNEL(tally_by_token);
QN_DECLARE_KERNEL(tally_by_bit);

#endif
