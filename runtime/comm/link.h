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

/* The start of an inbox. Its halves follow. */
typedef struct {
    uint32_t arrived; /* messages so far; the neighbour writes it */
    char own_line[124];
    uint32_t sent;
    uint32_t teams_done; /* of a pack kernel; zero between launches */
    char rest[120];
} qn_link_words;

/* One message, or a part of it. Without `mine` it lies in a plain buffer. */
typedef struct {
    char *data;
    qn_link_words *mine;
    qn_link_words *theirs; /* if sending this part ends the message */
    int32_t half;          /* bytes from one half of the inbox to the other */
    int32_t seat;          /* the neighbour's */
} qn_port;

/* What a waiting kernel looks at, and whom it tells if it gives up. */
typedef struct {
    qn_seat *seats;
    int32_t own_seat;
    uint32_t *broken; /* see qn_heap */
    int32_t *alarm;   /* see qn_exec */
} qn_watch;

#if QN_PASS_CUDA
QN_KERNEL_INLINE uint32_t qn_peek(const uint32_t *word) {
    return *(const volatile uint32_t *)word;
}
QN_KERNEL_INLINE void qn_poke(uint32_t *word, uint32_t value) {
    *(volatile uint32_t *)word = value;
}
QN_KERNEL_INLINE void qn_node_fence(void) {
    __threadfence_system();
}
QN_KERNEL_INLINE void qn_give_way(void) {}
#else
QN_KERNEL_INLINE uint32_t qn_peek(const uint32_t *word) {
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}
QN_KERNEL_INLINE void qn_poke(uint32_t *word, uint32_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}
QN_KERNEL_INLINE void qn_node_fence(void) {
    qn_memory_fence();
}
QN_KERNEL_INLINE void qn_give_way(void) {
    sched_yield();
}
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
    const uint32_t sent = port->mine->sent + 1, broken = *watch->broken;
    qn_node_fence();
    if (!broken) qn_poke(&port->theirs->arrived, sent);
    qn_poke(&port->mine->sent, sent);
}

QN_KERNEL_INLINE bool qn_port_is_full(const qn_port *port) {
    return (int32_t)(qn_peek(&port->mine->arrived) - qn_peek(&port->mine->sent)) >= 0;
}

/* Raises the alarm if the message will never come. It reads the host's memory, which is slow. */
QN_KERNEL_INLINE bool qn_port_gives_up(const qn_port *port, const qn_watch *watch) {
    const qn_seat *other = &watch->seats[port->seat];
    const uint32_t lives =
        qn_peek(&other->life.word) | qn_peek(&watch->seats[watch->own_seat].life.word);
    if (!(lives & QN_HOLDER_DIED) && !qn_peek(&other->drained) && !qn_peek(&watch->seats->gave_up))
        return false;
    qn_node_fence();
    if (qn_port_is_full(port)) return false;
    qn_poke(watch->broken, 1);
    qn_poke((uint32_t *)watch->alarm, 1);
    qn_poke(&watch->seats->gave_up, 1);
    return true;
}

/* One thread calls it, before a barrier after which its team reads the message. */
QN_KERNEL_INLINE void qn_port_await(const qn_port *port, const qn_watch *watch) {
    enum { LOOKS_BETWEEN_CHECKS = 256 };
    for (uint32_t looks = 1; !qn_port_is_full(port); looks++) {
        if (looks % LOOKS_BETWEEN_CHECKS == 0 && qn_port_gives_up(port, watch)) break;
        qn_give_way();
    }
    qn_node_fence();
}

#endif
