/* Put before each of the deck's sources when they are compiled for fuzz_deck, because a random deck
 * must not read or write real files. */
#ifndef QUERN_DECK_FUZZ_NO_FILES_H
#define QUERN_DECK_FUZZ_NO_FILES_H

#include <stdio.h>
#include <unistd.h>

#include <zlib.h>

FILE *qn_fuzz_fopen(const char *path, const char *mode);
gzFile qn_fuzz_gzopen(const char *path, const char *mode);
int qn_fuzz_access(const char *path, int mode);

#define fopen qn_fuzz_fopen
#undef gzopen
#define gzopen qn_fuzz_gzopen
#define access qn_fuzz_access

#endif
