/* A library to preload, which really slows a job, so that quern has something to find.
 *
 *   HINDER_FACTOR=F        each rank spins for a part of every half millisecond, and so takes F
 * times as long; with HINDER_NODE=NAME, only on that node of Slurm's HINDER_BYTES="A B"     each
 * send of A to B bytes is held up HINDER_KERNEL="NAME F" as a Kokkos Tools library: kernels with
 * NAME in theirs take F times as long
 */
#include <mpi.h>

#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PERIOD_NS = 500000, DELAY_NS = 200000, NAME_BYTES = 64 };
static const int64_t NS_A_SECOND = 1000000000;

static int64_t stolen_ns, least_bytes = 1, most_bytes;

static int64_t now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * NS_A_SECOND + time.tv_nsec;
}

static void spin_until(int64_t end) {
    while (now_ns() < end) {
    }
}

/* The ranks of a host share the clock, and so lose the same moments. */
static void steal(int signal) {
    (void)signal;
    spin_until(now_ns() / PERIOD_NS * PERIOD_NS + stolen_ns);
}

static void start_stealing(double factor) {
    stolen_ns = (int64_t)(PERIOD_NS * (1 - 1 / factor));
    const int64_t first = (now_ns() / PERIOD_NS + 2) * PERIOD_NS;
    const struct itimerspec times = {{0, PERIOD_NS}, {first / NS_A_SECOND, first % NS_A_SECOND}};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
    timer_t timer;
    if (sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = steal, .sa_flags = SA_RESTART},
                  NULL) ||
        timer_create(CLOCK_MONOTONIC, &event, &timer) ||
        timer_settime(timer, TIMER_ABSTIME, &times, NULL))
        abort();
}

/* Only ranks come here, so the launcher is left alone. */
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    const int status = PMPI_Init_thread(argc, argv, required, provided);
    const char *factor = getenv("HINDER_FACTOR"), *bytes = getenv("HINDER_BYTES");
    const char *node = getenv("HINDER_NODE"), *here = getenv("SLURMD_NODENAME");
    if (factor && (!node || (here && strcmp(node, here) == 0)))
        start_stealing(strtod(factor, NULL));
    if (bytes) {
        char *rest;
        least_bytes = strtoll(bytes, &rest, 10);
        most_bytes = strtoll(rest, NULL, 10);
    }
    return status;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    int size = 0;
    PMPI_Type_size(datatype, &size);
    const int64_t bytes = (int64_t)count * size;
    if (least_bytes <= bytes && bytes <= most_bytes) spin_until(now_ns() + DELAY_NS);
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

static char kernel_name[NAME_BYTES];
static double kernel_factor;

void kokkosp_init_library(int sequence, uint64_t version, uint32_t count, void *devices);
void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *began);
void kokkosp_end_parallel_for(uint64_t began);
void kokkosp_begin_parallel_reduce(const char *name, uint32_t device, uint64_t *began)
    __attribute__((alias("kokkosp_begin_parallel_for")));
void kokkosp_end_parallel_reduce(uint64_t began) __attribute__((alias("kokkosp_end_parallel_for")));

void kokkosp_init_library(int sequence, uint64_t version, uint32_t count, void *devices) {
    (void)sequence, (void)version, (void)count, (void)devices;
    const char *wish = getenv("HINDER_KERNEL"), *space = wish ? strchr(wish, ' ') : NULL;
    if (!space || space - wish >= NAME_BYTES) return;
    memcpy(kernel_name, wish, (size_t)(space - wish));
    kernel_factor = strtod(space, NULL);
}

void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *began) {
    (void)device;
    *began = kernel_name[0] && strstr(name, kernel_name) ? (uint64_t)now_ns() : 0;
}

void kokkosp_end_parallel_for(uint64_t began) {
    const int64_t start = (int64_t)began;
    if (began) spin_until(start + (int64_t)((double)(now_ns() - start) * kernel_factor));
}
