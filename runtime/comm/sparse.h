/* Exchanges in which a rank knows whom it sends to, but not who sends to it. Messages, memory and
 * loops grow with the number of partners and the logarithm of the number of ranks. */
#ifndef QUERN_COMM_SPARSE_H
#define QUERN_COMM_SPARSE_H

#include <quern/halo.h>

/* Collective, with the same status on all ranks. `send` lists distinct ranks in any order, perhaps
 * this one, with counts above 0. *receive, which the caller frees, lists the ranks that named this
 * one and their counts, sorted by rank. */
qn_status qn_comm_find_senders(qn_comm *comm, const qn_halo_block *send, int send_blocks,
                               qn_halo_block **receive, int *receive_blocks) QN_MUST_CHECK;

/* Collective among partners. Passes host items, which lie block after block in both buffers. Both
 * lists are sorted by rank, and name a rank at most once. */
void qn_comm_exchange_blocks(qn_comm *comm, int64_t item_bytes, const void *send,
                             const qn_halo_block *send_list, int send_blocks, void *receive,
                             const qn_halo_block *receive_list, int receive_blocks);

/* A term of the sum that has the number `index` on the rank `owner`. */
typedef struct {
    int64_t owner, index, value;
} qn_owned_term;

/* Gives this rank's answer, from the sums that it owns and that any rank has a term of, in the
 * order of their numbers. Every rank is called once, and may pass messages to others meanwhile. */
typedef int64_t qn_answerer(void *context, const qn_owned_term *sums, int64_t count);

/* Collective. Sums the terms on their owners, and brings back the owners' answers. These replace
 * *terms, which is from malloc and stays the caller's. */
qn_status qn_comm_ask_owners(qn_comm *comm, qn_owned_term **terms, int64_t *count,
                             qn_answerer *answer, void *context) QN_MUST_CHECK;

/* Local. Finds among those the answer of an owner that this rank had a term for. */
int64_t qn_answer_of(const qn_owned_term *answers, int64_t count, int64_t owner);

/* Local. Adds an item for `rank` after `count` blocks, and gives their new number. */
static inline int qn_add_to_blocks(qn_halo_block *blocks, int count, int rank) {
    if (count == 0 || blocks[count - 1].rank != rank) blocks[count++] = (qn_halo_block){rank, 0};
    blocks[count - 1].count++;
    return count;
}

/* Local. The items of all the blocks. */
static inline int64_t qn_items_in_blocks(const qn_halo_block *blocks, int count) {
    int64_t items = 0;
    for (int b = 0; b < count; b++) items += blocks[b].count;
    return items;
}

#endif
