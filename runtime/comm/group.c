/* Starting, dividing and ending groups of ranks. */
#include "group.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inboxes.h"

/* MPI counts in ints, and its I/O layers fail a little under 2 GiB. */
enum { LONGEST_PIECE = 1 << 30 };

/* Open MPI and MPICH have it. Being weak, it is that of the library that the program runs with. */
int MPIX_Query_cuda_support(void) __attribute__((weak));

/* Libraries without the query take GPU memory only if a variable of theirs says so. */
static bool library_takes_gpu_memory(void) {
    static const char *const switches[] = {"MPICH_GPU_SUPPORT_ENABLED", "MV2_USE_CUDA",
                                           "MVP_USE_CUDA", "I_MPI_OFFLOAD", "PSP_CUDA"};
    for (int s = 0; s < QN_COUNT_OF(switches) && !MPIX_Query_cuda_support; s++) {
        const char *value = getenv(switches[s]);
        if (value && strtol(value, NULL, 10) > 0) return true;
    }
    return MPIX_Query_cuda_support && MPIX_Query_cuda_support() == 1;
}

static qn_status group_from(MPI_Comm source, qn_comm **result) {
    qn_comm *comm = *result = malloc(sizeof *comm);
    if (!comm) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a group of ranks");
    *comm = (qn_comm){.piece_bytes = LONGEST_PIECE};
    MPI_Comm_dup(source, &comm->all);
    MPI_Comm_set_errhandler(comm->all, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_dup(comm->all, &comm->ending);
    MPI_Comm_rank(comm->all, &comm->rank);
    MPI_Comm_size(comm->all, &comm->size);
    const char *insisted = getenv("QUERN_GPU_AWARE_MPI");
    comm->library_takes_gpu_memory = library_takes_gpu_memory();
    comm->gpu_aware = comm->library_takes_gpu_memory || (insisted && strcmp(insisted, "1") == 0);
    const qn_status status = qn_node_join(comm);
    if (status == QN_OK) return QN_OK;
    qn_comm_finish(comm);
    *result = NULL;
    return status;
}

bool qn_comm_allows_threads(void) {
    int provided;
    MPI_Query_thread(&provided);
    return provided >= MPI_THREAD_FUNNELED;
}

qn_status qn_comm_start(int *argc, char ***argv, qn_comm **comm) {
    int started, ended, provided;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    *comm = NULL;
    if (ended) return qn_fail(QN_BAD_INPUT, "MPI has ended, and cannot be started again");
    if (!started) {
        /* Without mpirun, Open MPI would start a daemon that only MPI_Comm_spawn needs. */
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    }
    QN_TRY(group_from(MPI_COMM_WORLD, comm));
    (*comm)->started_mpi = !started;
    return QN_OK;
}

qn_status qn_comm_from_mpi(int handle, qn_comm **comm) {
    int started;
    MPI_Initialized(&started);
    *comm = NULL;
    if (!started || MPI_Comm_f2c(handle) == MPI_COMM_NULL)
        return qn_fail(QN_BAD_INPUT, "a group needs a communicator of a running MPI");
    return group_from(MPI_Comm_f2c(handle), comm);
}

qn_status qn_comm_split(qn_comm *comm, int color, qn_comm **part) {
    *part = NULL;
    if (qn_comm_any(comm, color < 0))
        return qn_fail(QN_BAD_INPUT, "the color of a group must be 0 or more");
    MPI_Comm same_color;
    MPI_Comm_split(comm->all, color, comm->rank, &same_color);
    const qn_status status = group_from(same_color, part);
    MPI_Comm_free(&same_color);
    if (status != QN_OK) return status;
    (*part)->gpu_aware = comm->gpu_aware;
    (*part)->transport = comm->transport;
    return QN_OK;
}

void qn_comm_finish(qn_comm *comm) {
    if (!comm) return;
    qn_node_sums_free(comm);
    qn_node_leave(comm);
    MPI_Comm_free(&comm->ending);
    MPI_Comm_free(&comm->all);
    if (comm->started_mpi) MPI_Finalize();
    free(comm);
}

void qn_comm_abort(qn_comm *comm, qn_status status) {
    (void)comm;
    (void)fflush(NULL);
    MPI_Abort(MPI_COMM_WORLD, (int)status);
    _Exit((int)status);
}

int qn_comm_rank(const qn_comm *comm) {
    return comm->rank;
}

int qn_comm_size(const qn_comm *comm) {
    return comm->size;
}

int qn_comm_node_rank(const qn_comm *comm) {
    return comm->node_rank;
}

int qn_comm_node_size(const qn_comm *comm) {
    return comm->node_size;
}

int qn_comm_node_count(const qn_comm *comm) {
    return comm->node_count;
}

const char *qn_comm_library(void) {
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(text, &length);
    text[strcspn(text, ",\n")] = '\0';
    for (char *tab = text; (tab = strchr(tab, '\t'));) *tab = ' ';
    return text;
}

bool qn_comm_gpu_aware(const qn_comm *comm) {
    return comm->gpu_aware;
}

void qn_comm_set_gpu_aware(qn_comm *comm, bool aware) {
    comm->gpu_aware = aware;
}

qn_traffic qn_comm_traffic(const qn_comm *comm) {
    qn_traffic traffic = comm->traffic;
    traffic.seconds += qn_heaps_seconds_waited(comm);
    return traffic;
}
