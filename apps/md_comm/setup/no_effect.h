/* Settings that change what LAMMPS times, and nothing here. Whoever compares speeds must know, so
 * each is named once in a job. All local. */
#ifndef MD_NO_EFFECT_H
#define MD_NO_EFFECT_H

#include "common.h"

typedef enum {
    MD_IDLE_NEWTON,
    MD_IDLE_PLACEMENT,
    MD_IDLE_PACKAGE,
    MD_IDLE_SUFFIX,
    MD_IDLE_SORT,
    MD_IDLE_BINS
} md_idle_setting;

void md_say_no_effect(md_state *md, md_idle_setting setting);

/* Says so if a style's name has an accelerator's suffix. */
void md_notice_suffix(md_state *md, const char *style);

void md_set_suffix(md_state *md, const char *name);

/* Commands that hold only such settings. */
qn_status md_atom_modify_command(void *state, qn_args *args);
qn_status md_newton_command(void *state, qn_args *args);
qn_status md_package_command(void *state, qn_args *args);
qn_status md_suffix_command(void *state, qn_args *args);

#endif
