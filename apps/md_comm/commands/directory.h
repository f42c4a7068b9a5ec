/* Questions about whole numbers, such as atom IDs, that are spread over the ranks. No rank holds
 * more than about its share of them. The views are on the host, and a key of 0 takes no part. */
#ifndef MD_COMMANDS_DIRECTORY_H
#define MD_COMMANDS_DIRECTORY_H

#include "system/system.h"

/* Replaces each key by its place, from 1, among those of all ranks. They must be distinct and
 * positive. */
qn_status md_place_in_order(const md_system *sys, qn_i64_1d keys);

/* Replaces each wanted key by the value that some rank has for it, or else by 0. */
qn_status md_look_up(const md_system *sys, qn_i64_1d keys, qn_i64_1d values, qn_i64_1d wanted);

#endif
