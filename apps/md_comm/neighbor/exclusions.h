/* The pairs that `neigh_modify exclude` keeps out of the lists. A rule has two sides, each a type
 * or a group. An atom has a word with a bit for each side that it is on: the first sides in the low
 * half, and the second in the high. */
#ifndef MD_NEIGHBOR_EXCLUSIONS_H
#define MD_NEIGHBOR_EXCLUSIONS_H

#include "system/atoms.h"

enum { MD_EXCLUSION_LIMIT = 32 };

typedef struct {
    int count;
    uint32_t of_groups; /* a bit for each rule whose sides are groups */
    int16_t side[MD_EXCLUSION_LIMIT][2];
} md_exclusion_rules;

/* The words of owned atoms and ghosts, as of the latest build; without data if there is no rule. */
typedef struct {
    qn_i64_1d word;
} md_exclusions;

/* `groups` has a bit for each of the atom's groups. */
QN_INLINE uint64_t md_exclusion_word(const md_exclusion_rules *rules, int type, uint32_t groups) {
    uint64_t word = 0;
    for (int rule = 0; rule < rules->count; rule++) {
        for (int half = 0; half < 2; half++) {
            const int side = rules->side[rule][half];
            const bool on = rules->of_groups >> rule & 1 ? (groups | 1) >> side & 1 : type == side;
            word |= (uint64_t)on << (32 * half + rule);
        }
    }
    return word;
}

QN_INLINE bool md_words_exclude(uint64_t a, uint64_t b) {
    return (a & (b << 32 | b >> 32)) != 0;
}

QN_INLINE bool md_excluded(const md_exclusions *exclusions, int64_t i, int64_t j) {
    return exclusions->word.data && md_words_exclude((uint64_t)qn_at(exclusions->word, i),
                                                     (uint64_t)qn_at(exclusions->word, j));
}

#if QN_PASS_HOST
/* All local. Before a run; and at each build, before the ghosts are made. */
qn_status md_plan_exclusions(md_system *sys, const md_exclusion_rules *rules,
                             md_exclusions *exclusions);
qn_status md_mark_exclusions(const md_system *sys, const md_exclusion_rules *rules,
                             const md_exclusions *exclusions);

/* From an atom's whole record. */
uint64_t md_record_exclusions(const md_system *sys, const md_exclusion_rules *rules,
                              const md_atom *atom);
#endif

#endif
