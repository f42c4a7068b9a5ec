/* The two halves of qn_comm_conclude, for a caller with work to do between them. */
#ifndef QUERN_COMM_ERRORS_H
#define QUERN_COMM_ERRORS_H

#include <quern/comm.h>

/* Runs on the one rank that is about to abort the job, and gives the status to abort with. */
typedef qn_status qn_last_words(qn_status status, const char *message, void *context);

/* Collective, wherever the others have got to. If all arrive, each gets the status and message of
 * the lowest that failed, and collective calls are safe again. If not, it does not return. */
qn_status qn_comm_meet(qn_comm *comm, qn_status status, qn_last_words *alone, void *context);

/* Collective. A launcher ends the job when the first rank exits with a failure, so all wait here
 * for the one that reports. */
void qn_comm_part(qn_comm *comm);

#endif
