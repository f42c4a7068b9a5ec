/* Each rank's share of its node: threads, cores and GPU, from the real affinity masks. */
#include "harness.h"

#include "core/executor.h"

#include "backends/host/machine.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    qn_cpus cpus;
    int64_t threads;
    qn_cpu_quotas quotas;
} seat;

/* The seats of this node's ranks. The caller frees *seats. */
static qn_status gather_seats(qn_comm *comm, const seat *mine, seat **seats) {
    *seats = calloc((size_t)qn_comm_node_size(comm), sizeof **seats);
    if (!*seats) return qn_fail_no_memory();
    qn_comm_node_gather(comm, mine, sizeof *mine, *seats);
    return QN_OK;
}

/* A core that several ranks may use counts as a part for each. */
static qn_status share_of_cores(qn_comm *comm, int *threads) {
    const seat mine = {.cpus = qn_cpus_allowed(), .quotas = qn_cgroup_cpu_quotas("")};
    const int neighbours = qn_comm_node_size(comm);
    seat *seats = NULL;
    QN_TRY(gather_seats(comm, &mine, &seats));
    double share = 0;
    for (int cpu = 0; cpu < QN_CPU_LIMIT; cpu++) {
        if (!qn_cpus_has(&mine.cpus, cpu)) continue;
        int sharers = 0;
        for (int r = 0; r < neighbours; r++) sharers += qn_cpus_has(&seats[r].cpus, cpu);
        share += 1.0 / sharers;
    }
    share = fmin(share, qn_share_of_quotas(&mine.quotas, &seats->quotas, sizeof mine, neighbours));
    free(seats);
    *threads = (int)fmax(1, share + 1e-6);
    return QN_OK;
}

static int gpu_for(const qn_options *options, int node_rank) {
    return options->gpus ? node_rank % options->gpus : node_rank;
}

void qn_choose_gpu_before_mpi(const qn_options *options) {
    /* MPI's own launchers come first: under them, Slurm's variable is that of the batch script. */
    static const char *const names[] = {
        "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
        "PALS_LOCAL_RANKID",          "FLUX_TASK_LOCAL_ID",        "SLURM_LOCALID"};
    if (options->help || options->version ||
        (options->backend != QN_BACKEND_AUTO && options->backend != QN_BACKEND_CUDA))
        return;
    const char *said = NULL;
    for (int n = 0; n < QN_COUNT_OF(names) && !said; n++) said = getenv(names[n]);
    /* Without one, the rank's place is not known yet, and only the driver's settings are made. */
    qn_choose_gpu_early(said ? gpu_for(options, (int)strtol(said, NULL, 10)) : -1);
}

static qn_status require_threads(const qn_exec *exec) {
    if (qn_exec_threads(exec) == 1 || qn_comm_allows_threads()) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED,
                   "%s does not provide MPI_THREAD_FUNNELED, which threads need; use --threads 1",
                   qn_comm_library());
}

qn_status qn_place_rank(qn_harness *harness) {
    const qn_options *options = &harness->options;
    qn_comm *comm = harness->app.comm;
    const int node_rank = qn_comm_node_rank(comm);
    qn_exec_options wanted = {.backend = options->backend, .device = gpu_for(options, node_rank)};
    QN_TRY(share_of_cores(comm, &wanted.threads));
    if (!qn_comm_allows_threads()) wanted.threads = 1;
    const char *from_environment = getenv("OMP_NUM_THREADS");
    if (from_environment && from_environment[0]) wanted.threads = 0;
    if (options->threads > 0) wanted.threads = options->threads;
    QN_TRY(qn_comm_agree(comm, qn_exec_create(&wanted, &harness->app.exec)));
    QN_TRY(qn_comm_agree(comm, require_threads(harness->app.exec)));

    const qn_backend backend = qn_exec_backend(harness->app.exec);
    const bool on_gpu = backend == QN_BACKEND_CUDA;
    if (qn_comm_any(comm, on_gpu) && qn_comm_any(comm, !on_gpu))
        return qn_fail(QN_SYSTEM_FAILED, "only some of the ranks found a GPU; give each one a GPU, "
                                         "or choose --backend openmp");
    return QN_OK;
}

qn_status qn_choose_transport(qn_harness *harness) {
    const qn_options *options = &harness->options;
    qn_app *app = &harness->app;
    const bool on_gpus = app->ranks > 1 && qn_exec_backend(app->exec) == QN_BACKEND_CUDA;
    /* LAMMPS too goes on without it. */
    if (on_gpus && options->package_aware == QN_AWARE_ON && !qn_comm_gpu_aware(app->comm))
        qn_warn(app, "gpu/aware is off, since %s does not report support for CUDA memory",
                qn_comm_library());
    if (options->package_aware == QN_AWARE_OFF) qn_comm_set_gpu_aware(app->comm, false);
    if (options->gpu_aware_mpi) qn_comm_set_gpu_aware(app->comm, true);
    return qn_comm_set_transport(app->comm, app->exec, options->transport);
}

static int count_cpus(const qn_cpus *cpus) {
    int count = 0;
    for (int i = 0; i < QN_COUNT_OF(cpus->bits); i++) count += __builtin_popcountll(cpus->bits[i]);
    return count;
}

static bool lies_within(const qn_cpus *part, const qn_cpus *whole) {
    for (int i = 0; i < QN_COUNT_OF(part->bits); i++)
        if (part->bits[i] & ~whole->bits[i]) return false;
    return true;
}

void qn_describe_cpus(const qn_cpus *cpus, qn_buffer *to) {
    const char *separator = "";
    for (int cpu = 0; cpu < QN_CPU_LIMIT; cpu++) {
        if (!qn_cpus_has(cpus, cpu)) continue;
        const int first = cpu;
        while (cpu + 1 < QN_CPU_LIMIT && qn_cpus_has(cpus, cpu + 1)) cpu++;
        qn_buffer_print(to, "%s%d", separator, first);
        if (cpu > first) qn_buffer_print(to, "-%d", cpu);
        separator = ",";
    }
}

/* Fails, with the text of the warning, if more threads are tied to these cores than there are. */
static qn_status find_crowding(const seat *mine, const seat *seats, int count) {
    int ranks = 0, threads = 0;
    for (int r = 0; r < count; r++)
        if (lies_within(&seats[r].cpus, &mine->cpus)) {
            ranks++;
            threads += (int)seats[r].threads;
        }
    const int cores = count_cpus(&mine->cpus);
    if (cores == 0 || threads <= cores) return QN_OK;
    qn_buffer list = {0};
    qn_describe_cpus(&mine->cpus, &list);
    (void)qn_fail(QN_BAD_INPUT,
                  "%d threads of %d rank%s share %d core%s (CPU %s), which spoils the timings; use "
                  "fewer, or give each rank its own cores (mpirun --map-by slot:PE=THREADS, or "
                  "srun -c THREADS)",
                  threads, ranks, ranks > 1 ? "s" : "", cores, cores > 1 ? "s" : "",
                  qn_buffer_text(&list));
    qn_buffer_free(&list);
    return QN_BAD_INPUT;
}

qn_status qn_check_placement(qn_harness *harness) {
    qn_app *app = &harness->app;
    const int threads = qn_exec_is_host(app->exec) ? qn_exec_threads(app->exec) : 1;
    harness->cpus = qn_cpus_of_threads(threads);
    const seat mine = {.cpus = harness->cpus, .threads = threads};
    seat *seats = NULL;
    QN_TRY(gather_seats(app->comm, &mine, &seats));
    const qn_status crowded = find_crowding(&mine, seats, qn_comm_node_size(app->comm));
    free(seats);
    if (qn_comm_agree(app->comm, crowded) != QN_OK) qn_warn(app, "%s", qn_error_message());
    if (qn_comm_any(app->comm, qn_comm_takes_turns(app->comm)))
        qn_warn(app,
                "ranks share a GPU without MPS, so they take turns on it and may be up to 90 "
                "times slower; start nvidia-cuda-mps-control -d, or use one rank for each GPU");
    return QN_OK;
}
