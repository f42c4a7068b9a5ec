/* The direct transport as kernels see it.
 *
 * Two ranks of a node that exchange anything have a link: an inbox each, which the other writes
 * into. In every exchange each sends the other one message, if only an empty one, and waits for the
 * other's. So neither is ever two messages ahead, and an inbox with two halves, used in turn, needs
 * no acknowledgement. The turn is counted on the device, so that a graph can replay an exchange. */
#ifndef QUERN_COMM_LINK_H
#define QUERN_COMM_LINK_H

#include <sched.h>

#include <quern/kernel.h>

#include "node.h"

enum { QN_MOST_STAMPED = 32 };

/* The start of an inbox. Its halves follow. */
typedef struct {
    uint32_t arrived; /* the number of the latest message signalled; the neighbour writes it */
    char own_line[124];
    uint32_t sent;
    uint32_t teams_done; /* of a pack kernel; zero between launches */
    char rest[120];

    /* A few doubles can instead travel in halves, each stamped with its message's number in the
     * same 64-bit word. They need no signal, and so none of the waiting that a release costs. */
    uint64_t stamped[2][QN_MOST_STAMPED][2];
} qn_link_words;

/* One message, or a part of it. Without `mine` it lies in a plain buffer. */
typedef struct {
    char *data;
    qn_link_words *mine;
    qn_link_words *theirs; /* if sending this part ends the message */
    int32_t half;          /* bytes from one half of the inbox to the other */
    int32_t seat;          /* the neighbour's */
} qn_port;

/* What a rank's kernels keep about their waiting, in device memory. */
typedef struct qn_waits {
    uint64_t nanoseconds, latest_end;
    uint32_t broken; /* one of them has given up */
} qn_waits;

/* What a waiting kernel looks at, and whom it tells if it gives up. */
typedef struct {
    qn_seat *seats;
    int32_t own_seat;
    qn_waits *waits;
    int32_t *alarm; /* see qn_exec */
} qn_watch;

/* Accesses that other processes, and other GPUs, see. A release follows all writes that the thread
 * has made or seen, and an acquire comes before its later reads. */
#if QN_PASS_CUDA
#define qn_peek(word) (*(const volatile __typeof__(*(word)) *)(word))
#define qn_poke(word, value) (*(volatile __typeof__(*(word)) *)(word) = (value))
#define qn_give_way() ((void)0)
QN_KERNEL_INLINE uint32_t qn_acquire(const uint32_t *word) {
    uint32_t value;
    asm volatile("ld.acquire.sys.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    return value;
}
QN_KERNEL_INLINE void qn_release(uint32_t *word, uint32_t value) {
    asm volatile("st.release.sys.u32 [%0], %1;" : : "l"(word), "r"(value) : "memory");
}
QN_KERNEL_INLINE uint64_t qn_nanoseconds(void) {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}
#else
#define qn_nanoseconds() ((uint64_t)(1e9 * qn_seconds()))
#define qn_peek(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define qn_poke(word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)
#define qn_give_way() sched_yield()
#define qn_acquire(word) __atomic_load_n(word, __ATOMIC_ACQUIRE)
#define qn_release(word, value) __atomic_store_n(word, value, __ATOMIC_RELEASE)
#endif

/* Where a message is written before its sending is counted, and where its answer is read after. */
QN_KERNEL_INLINE char *qn_port_outgoing(const qn_port *port) {
    return port->data + (port->mine && port->mine->sent % 2 ? port->half : 0);
}
QN_KERNEL_INLINE char *qn_port_incoming(const qn_port *port) {
    return port->data + (port->mine && qn_peek(&port->mine->sent) % 2 == 0 ? port->half : 0);
}

/* One thread calls it, after all writes to the message. A rank that has given up has only garbage
 * to send, so it keeps silent and its neighbours give up too. */
QN_KERNEL_INLINE void qn_port_signal(const qn_port *port, const qn_watch *watch) {
    const uint32_t sent = port->mine->sent + 1;
    if (!watch->waits->broken) qn_release(&port->theirs->arrived, sent);
    qn_poke(&port->mine->sent, sent);
}

QN_KERNEL_INLINE bool qn_port_is_full(const qn_port *port) {
    const uint32_t sent = qn_peek(&port->mine->sent);
    return qn_acquire(&port->mine->arrived) - sent <= 1; /* the neighbour may be one ahead */
}

enum { QN_LOOKS_BETWEEN_CHECKS = 256 };

/* Whether a message that is not there after this call will never come. It reads the host's memory,
 * which is slow. */
QN_KERNEL_INLINE bool qn_port_is_forsaken(const qn_port *port, const qn_watch *watch) {
    const qn_seat *other = &watch->seats[port->seat];
    const uint32_t lives =
        qn_acquire(&other->life.word) | qn_peek(&watch->seats[watch->own_seat].life.word);
    return (lives & QN_HOLDER_DIED) || qn_acquire(&other->drained) ||
           qn_peek(&watch->seats->gave_up);
}

QN_KERNEL_INLINE void qn_give_up(const qn_watch *watch) {
    qn_poke(&watch->waits->broken, 1U);
    qn_poke(watch->alarm, 1);
    qn_poke(&watch->seats->gave_up, 1U);
}

/* Counts a wait that ends now. Threads wait side by side, so each adds only what no other has. */
QN_KERNEL_INLINE void qn_count_wait(const qn_watch *watch, uint64_t start) {
    const uint64_t end = qn_nanoseconds();
    const uint64_t counted = qn_atomic_max(&watch->waits->latest_end, end);
    if (counted < end) qn_atomic_add(&watch->waits->nanoseconds, end - QN_MAX(counted, start));
}

/* One thread calls it, before a barrier after which its team reads the message. */
QN_KERNEL_INLINE void qn_port_await(const qn_port *port, const qn_watch *watch) {
    if (qn_port_is_full(port)) return;
    const uint64_t start = qn_nanoseconds();
    bool forsaken = false;
    for (uint32_t looks = 1; !qn_port_is_full(port); looks++) {
        if (forsaken) {
            qn_give_up(watch);
            return;
        }
        forsaken = looks % QN_LOOKS_BETWEEN_CHECKS == 0 && qn_port_is_forsaken(port, watch);
        qn_give_way();
    }
    qn_count_wait(watch, start);
}

#endif
