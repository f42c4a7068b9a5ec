#include "neighbor/exclusions.h"

typedef struct {
    md_exclusion_rules rules;
    qn_const_i32_1d type, mask;
    qn_i64_1d word;
} md_find_exclusions_args;
QN_DECLARE_KERNEL(md_find_exclusions);

QN_KERNEL(md_find_exclusions, k, i) {
    const uint32_t groups = k->mask.data ? (uint32_t)qn_at(k->mask, i) : 0;
    qn_at(k->word, i) = (int64_t)md_exclusion_word(&k->rules, qn_at(k->type, i), groups);
}

#if QN_PASS_HOST
#include "system/system.h"

qn_status md_plan_exclusions(md_system *sys, const md_exclusion_rules *rules,
                             md_exclusions *exclusions) {
    qn_columns_remove(&sys->set, &exclusions->word);
    if (rules->count == 0) return QN_OK;
    return qn_columns_add(&sys->set, QN_FIELD(&exclusions->word), "exclusions", 1,
                          QN_GHOST_ROOM | QN_TO_GHOSTS);
}

qn_status md_mark_exclusions(const md_system *sys, const md_exclusion_rules *rules,
                             const md_exclusions *exclusions) {
    if (rules->count == 0) return QN_OK;
    return qn_launch(sys->exec, md_find_exclusions, sys->set.count, .rules = *rules,
                     .type = sys->atoms.type.ro, .mask = sys->script->groups.mask.ro,
                     .word = exclusions->word);
}

uint64_t md_record_exclusions(const md_system *sys, const md_exclusion_rules *rules,
                              const md_atom *atom) {
    const uint32_t *groups = md_field_in(sys, atom, "mask");
    return md_exclusion_word(rules, atom->type, groups ? *groups : 0);
}
#endif
