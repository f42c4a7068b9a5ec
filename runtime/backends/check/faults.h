/* The first thing that a check kernel did wrong. The kernel goes on, and its launch then fails. */
#ifndef QUERN_BACKENDS_FAULTS_H
#define QUERN_BACKENDS_FAULTS_H

#include <stdatomic.h>

typedef struct {
    atomic_bool raised;
    char text[512];
} qn_fault;

/* The calling thread's faults go to this qn_fault from now on. */
void qn_record_faults_in(void *fault);

#endif
