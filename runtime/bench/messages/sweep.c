#include "sweep.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <quern/report.h>
#include <quern/table.h>
#include <quern/transport.h>

#include "patterns.h"

enum { NAME_BYTES = 64, MOST_CALLS = 1024, MOST_ROUTES = 2 * QN_TRANSPORTS };

/* In sizes of the largest message: a field, its indices, and two plans' buffers. */
enum { DEVICE_FOOTPRINT = 8, HOST_FOOTPRINT = 4 };

static const double shortest_sample = 1e-3; /* seconds; hides the fence at its end */
static const double enough_sampling = 0.02; /* seconds, for a size that is only in a table */
static const char *const pattern_names[PATTERNS] = {"latency", "bandwidth", "halo", "allreduce"};

typedef struct {
    qn_exec *exec;
    char transport[NAME_BYTES]; /* those in use, of which auto may choose several */
    bool own; /* the run's back end and transport, whose times are its phases and figures */
    double seconds[MOST_SIZES][PATTERNS];
} route;

typedef struct {
    qn_app *app;
    int64_t smallest, largest;
    int sizes;
    qn_exec *host; /* for host buffers, where the run's back end has memory of its own */
    double *samples;
    route routes[MOST_ROUTES];
    int route_count;
} sweep;

static const char *buffers_of(const route *way) {
    return qn_exec_is_host(way->exec) ? "host" : "device";
}

/* ---- Timing ---- */

/* This rank's time for one of many exchanges, which on a device are queued without waiting. */
static qn_status sample(exchange *e, int calls, double *seconds) {
    QN_TRY(qn_fence(e->exec));
    qn_comm_barrier(e->comm);
    const double start = qn_seconds();
    for (int call = 0; call < calls; call++) QN_TRY(exchange_run(e));
    QN_TRY(qn_fence(e->exec));
    *seconds = (qn_seconds() - start) / calls;
    return QN_OK;
}

static int times_to_fill(double span, double seconds, int most) {
    return (int)fmin(ceil(span / seconds), most);
}

static int compare_doubles(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Replaces *seconds, an estimate that all ranks share, by the median time of one exchange on its
 * slowest rank. `phase` may be NULL. */
static qn_status time_exchange(const sweep *s, exchange *e, const char *phase, double *seconds) {
    const int calls = times_to_fill(shortest_sample, *seconds, MOST_CALLS);
    const int repeat = s->app->repeat;
    const int count = phase ? repeat : times_to_fill(enough_sampling, calls * *seconds, repeat);
    for (int r = 0; r < count; r++) {
        QN_TRY(qn_obey_stop(s->app));
        QN_TRY(sample(e, calls, &s->samples[r]));
        if (e->kind == LATENCY) s->samples[r] /= 2;
        if (phase) qn_phase_sample(s->app, phase, s->samples[r]);
    }
    qn_comm_reduce(e->comm, QN_OP_MAX, QN_F64, s->samples, count);
    qsort(s->samples, (size_t)count, sizeof *s->samples, compare_doubles);
    *seconds = (s->samples[(count - 1) / 2] + s->samples[count / 2]) / 2;
    return QN_OK;
}

static void name_figure(char name[NAME_BYTES], pattern kind, int64_t bytes) {
    snprintf(name, NAME_BYTES, "%s_%" PRId64, pattern_names[kind], bytes);
}

/* The first verified exchange of a size grows the buffers. The second follows the timed ones, and
 * would get their data if they had put the transport out of step. */
static qn_status measure_sizes(const sweep *s, route *way, exchange *e, int64_t *errors) {
    double seconds = 0; /* of the size before */
    for (int size = 0; size < s->sizes; size++) {
        char phase[NAME_BYTES];
        name_figure(phase, e->kind, s->smallest << size);
        QN_TRY(exchange_prepare(e, s->smallest << size));
        QN_TRY(exchange_verify(e, errors));
        if (e->kind == ALLREDUCE) QN_TRY(exchange_prepare(e, s->smallest << size));
        if (size == 0) {
            QN_TRY(sample(e, 1, &seconds));
            seconds = qn_comm_reduce_f64(e->comm, QN_OP_MAX, seconds);
        }
        QN_TRY(time_exchange(s, e, way->own ? phase : NULL, &seconds));
        way->seconds[size][e->kind] = seconds;
        QN_TRY(exchange_verify(e, errors));
    }
    return QN_OK;
}

static qn_status measure_route(sweep *s, qn_comm *comm, qn_exec *exec, bool own) {
    route *way = &s->routes[s->route_count++];
    *way = (route){.exec = exec, .own = own};
    snprintf(way->transport, NAME_BYTES, "%s", qn_comm_transports_in_use(comm));
    for (pattern kind = LATENCY; kind < PATTERNS; kind++) {
        exchange e;
        int64_t errors = 0;
        QN_TRY(exchange_create(&e, comm, exec, kind, s->largest));
        QN_TRY(measure_sizes(s, way, &e, &errors));
        exchange_free(&e);
        char check[NAME_BYTES];
        snprintf(check, sizeof check, "%s_%s_%s", pattern_names[kind], buffers_of(way),
                 qn_transport_name(qn_comm_transport(comm)));
        qn_check(s->app, own ? pattern_names[kind] : check, (double)errors, 0);
    }
    return QN_OK;
}

/* Each has a group of its own, which leaves the run's transport as it is. */
static qn_status measure_transports(sweep *s, qn_exec *exec) {
    const qn_app *app = s->app;
    for (qn_transport transport = QN_TRANSPORT_MPI; transport < QN_TRANSPORTS; transport++) {
        if (exec == app->exec && strcmp(qn_transport_name(transport), s->routes[0].transport) == 0)
            continue;
        qn_comm *comm = NULL;
        QN_TRY(qn_comm_split(app->comm, 0, &comm));
        if (qn_comm_set_transport(comm, exec, transport) == QN_OK)
            QN_TRY(measure_route(s, comm, exec, false));
        qn_comm_finish(comm);
    }
    return QN_OK;
}

/* ---- Reporting ---- */

static double figure_of(const sweep *s, const route *way, int size, pattern kind) {
    const double seconds = way->seconds[size][kind];
    return kind == BANDWIDTH ? 1e-9 * (double)(s->smallest << size) / seconds : seconds;
}

static qn_status print_route(const sweep *s, const route *way) {
    static const qn_column columns[] = {{"Buffers", "%-7s"},     {"Transport", "%-9s"},
                                        {"Bytes", "%10d"},       {"Latency", "%10.3e"},
                                        {"Bandwidth", "%10.4g"}, {"Halo", "%10.3e"},
                                        {"Allreduce", "%10.3e"}};
    enum { BYTES_COLUMN = 2 };
    const char *const texts[] = {buffers_of(way), way->transport};
    qn_table *table = NULL;
    qn_print(s->app, "\n");
    QN_TRY(
        qn_table_open(s->app, "messages", QN_TABLE_ALIGNED, columns, QN_COUNT_OF(columns), &table));
    for (int size = 0; size < s->sizes; size++) {
        double row[QN_COUNT_OF(columns)] = {[BYTES_COLUMN] = (double)(s->smallest << size)};
        for (pattern kind = LATENCY; kind < PATTERNS; kind++)
            row[BYTES_COLUMN + 1 + kind] = figure_of(s, way, size, kind);
        QN_TRY(qn_table_row(table, row, texts));
    }
    return QN_OK;
}

static qn_status report(const sweep *s) {
    QN_TRY(qn_require_checks(s->app));
    qn_print(s->app, "Times are in seconds, and bandwidths in GB/s for a pair of ranks\n");
    for (int r = 0; r < s->route_count; r++) QN_TRY(print_route(s, &s->routes[r]));
    for (pattern kind = LATENCY; kind < PATTERNS; kind++) {
        for (int size = 0; size < s->sizes; size++) {
            char name[NAME_BYTES];
            name_figure(name, kind, s->smallest << size);
            qn_fom(s->app, name, figure_of(s, &s->routes[0], size, kind),
                   kind == BANDWIDTH ? "GB/s" : "s");
        }
    }
    qn_note(s->app, "case", "messages of %" PRId64 " to %" PRId64 " bytes", s->smallest,
            s->largest);
    return QN_OK;
}

static qn_status measure_routes(sweep *s) {
    qn_app *app = s->app;
    if (!s->samples) return qn_fail(QN_SYSTEM_FAILED, "out of memory for the samples");
    if (!qn_exec_is_host(app->exec))
        QN_TRY(qn_exec_create(&(qn_exec_options){.backend = QN_BACKEND_SERIAL}, &s->host));
    QN_TRY(measure_route(s, app->comm, app->exec, true));
    if (app->ranks == 1) return report(s); /* it sends to itself, by no transport */
    QN_TRY(measure_transports(s, app->exec));
    if (s->host) QN_TRY(measure_transports(s, s->host));
    return report(s);
}

qn_status sweep_messages(qn_app *app, int64_t smallest, int64_t largest) {
    const int on_host = qn_exec_is_host(app->exec) ? 0 : HOST_FOOTPRINT;
    QN_TRY(qn_require_memory(app, "the largest message", DEVICE_FOOTPRINT * (double)largest,
                             on_host * (double)largest));
    sweep s = {app, smallest, largest, .samples = calloc((size_t)app->repeat, sizeof(double))};
    while (smallest << s.sizes <= largest) s.sizes++;
    const qn_status status = measure_routes(&s);
    qn_exec_destroy(s.host);
    free(s.samples);
    return status;
}
