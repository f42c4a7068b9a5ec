/* Profiling hooks. Every kernel, copy, fence, allocation and region is an event with a label, which
 * an executor tells its listeners about. Without listeners an event costs one comparison. */
#ifndef QUERN_PROFILE_H
#define QUERN_PROFILE_H

#include <quern/memory.h>

QN_BEGIN_C

typedef enum {
    QN_EVENT_FOR,
    QN_EVENT_REDUCE,
    QN_EVENT_SCAN,
    QN_EVENT_COPY,
    QN_EVENT_FENCE,
    QN_EVENT_ALLOC, /* begins and ends once the block exists */
    QN_EVENT_FREE,  /* begins and ends while it still does */
    QN_EVENT_REGION
} qn_event_kind;

typedef struct {
    qn_space space;
    const char *label;
    const void *address;
} qn_event_place;

enum { QN_MAX_LISTENERS = 4, QN_MAX_REGION_DEPTH = 32 };

typedef struct {
    qn_event_kind kind;
    const char *label;
    qn_event_place to, from; /* a copy has both; an allocation or a free has `to` */
    int64_t bytes;
    uint64_t token[QN_MAX_LISTENERS]; /* private */
} qn_event;

/* Events nest. What `begin` returns is handed to the same event's `end`. */
typedef struct {
    uint64_t (*begin)(void *context, const qn_event *event);
    void (*end)(void *context, const qn_event *event, uint64_t token);
    void (*release)(void *context); /* when the executor is destroyed; may be NULL */
    void *context;
    bool fence; /* wait for the device before each call, so that host clocks time the work */
} qn_listener;

/* Copies *listener. Call it outside any region. */
qn_status qn_listen(qn_exec *exec, const qn_listener *listener) QN_MUST_CHECK;

/* For code that starts work without qn_launch: set `kind` and `label`, and pass the same event to
 * both. */
void qn_event_begin(qn_exec *exec, qn_event *event);
void qn_event_end(qn_exec *exec, const qn_event *event);

/* Names a stretch of the program. The label must last until the pop. Regions deeper than
 * QN_MAX_REGION_DEPTH are not reported. */
void qn_region_push(qn_exec *exec, const char *label);
void qn_region_pop(qn_exec *exec);

QN_END_C

#endif
