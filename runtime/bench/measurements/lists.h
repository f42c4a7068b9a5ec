#ifndef QUERN_BENCH_LISTS_H
#define QUERN_BENCH_LISTS_H

/* The selections list the items of b, which are uniform in [0, 1), that lie between these. */
#define SELECT_LOW 0.25
#define SELECT_HIGH 0.35

#endif
