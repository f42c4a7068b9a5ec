/* Starts the simulation, whose ranks each call the program's main, and writes their tallies as
 * JSON.
 *
 *     PROGRAM_simulated RANKS COUNTS_FILE [--cfg=SIMGRID_OPTION]... PLATFORM [ARGUMENT]... */
#include "counter.h"

#include <inttypes.h>
#include <mpi.h>
#include <simgrid/actor.h>
#include <time.h>

WRAPPED(clock_gettime);
WRAPPED(nanosleep);
int __wrap_main(int argc, char **argv);

static tally *tallies;
int simulated_ranks;

void *uncounted(size_t count, size_t bytes) {
    void *block = __libc_calloc(count, bytes);
    if (!block) abort();
    return block;
}

/* SimGrid numbers its actors from 1, in the order of their ranks. */
tally *own_tally(void) {
    const long actor = tallies && sg_actor_self() ? sg_actor_self_get_pid() : 0;
    return actor > 0 ? &tallies[actor - 1] : NULL;
}

/* The real clock would decide how often ranks poll for signals, and so the counts. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
    tally *mine = own_tally();
    if (!mine) return __real_clock_gettime(clock, now);
    const int64_t microseconds = ++mine->clock_readings;
    *now = (struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000};
    return 0;
}

/* A real sleep would hold up every rank. */
int __wrap_nanosleep(const struct timespec *wanted, struct timespec *left) {
    (void)left;
    sg_actor_sleep_for((double)wanted->tv_sec + 1e-9 * (double)wanted->tv_nsec);
    return 0;
}

static void print_tally(FILE *file, const tally *one) {
    fprintf(file,
            "{\"rounds\": %" PRId64 ", \"collective_bytes\": %" PRId64 ", \"memory\": %" PRId64
            ", \"exchanges\": %" PRId64 ", \"sent\": [",
            one->rounds, one->collective_bytes, one->peak_memory, one->exchanges);
    for (int to = 0, printed = 0; to < simulated_ranks; to++)
        if (one->links[to].sends)
            fprintf(file, "%s[%d, %" PRId64 ", %" PRId64 "]", printed++ ? ", " : "", to,
                    one->links[to].sends, one->links[to].bytes);
    fprintf(file, "]}");
}

static int write_counts(const char *path) {
    FILE *file = fopen(path, "w");
    if (!file) return EXIT_FAILURE;
    fprintf(file, "{\"ranks\": [");
    for (int rank = 0; rank < simulated_ranks; rank++) {
        fprintf(file, rank ? ",\n" : "\n");
        print_tally(file, &tallies[rank]);
    }
    fprintf(file, "],\n\"sites\": ");
    print_sites(file);
    fprintf(file, "}\n");
    return fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int __wrap_main(int argc, char **argv) {
    const int ranks = simulated_ranks = argc > 3 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (ranks < 1) {
        fprintf(stderr, "scripts/scaling.py runs this program; see docs/scaling.md\n");
        return EXIT_FAILURE;
    }
    const char *path = argv[2];
    tallies = uncounted((size_t)ranks, sizeof *tallies);
    for (int rank = 0; rank < ranks; rank++)
        tallies[rank].links = uncounted((size_t)ranks, sizeof(link_tally));
    /* SimGrid opens a library by name to find `main`, and an empty name is the program itself. */
    argv[2] = argv[0];
    const int status = smpi_main("", argc - 2, argv + 2);
    return status != 0 ? status : write_counts(path);
}
