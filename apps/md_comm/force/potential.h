/* The potential as the deck describes it, and its translation into a field (field.h). */
#ifndef MD_POTENTIAL_H
#define MD_POTENTIAL_H

#include "force/eam_file.h"
#include "force/field.h"

typedef enum {
    MD_STYLE_NONE,
    MD_STYLE_LJ,
    MD_STYLE_EAM,
    MD_STYLE_ALLOY,
    MD_STYLE_FS
} md_pair_style;
#define MD_PAIR_STYLE_NAMES "lj/cut|eam|eam/alloy|eam/fs"

typedef enum { MD_MIX_GEOMETRIC, MD_MIX_ARITHMETIC, MD_MIX_SIXTHPOWER } md_mixing;

/* As the deck gave them, a cutoff of zero marks a pair of types that it has not set, and
 * MD_SWITCHED_OFF a pair to which it gave a cutoff of zero. */
typedef struct {
    double epsilon, sigma, cutoff;
} md_lj;

#define MD_SWITCHED_OFF (-1.0)

static inline double md_given_cutoff(double cutoff) {
    return cutoff > 0 ? cutoff : MD_SWITCHED_OFF;
}

static inline double md_arg_cutoff(qn_args *args) {
    return qn_arg_real_in(args, "cutoff", 0, 1e30);
}

/* Takes EPSILON SIGMA [CUTOFF], in the manner of args.h. */
static inline md_lj md_arg_lj(qn_args *args) {
    md_lj lj;
    lj.epsilon = qn_arg_real(args, "epsilon");
    lj.sigma = qn_arg_nonnegative(args, "sigma");
    lj.cutoff = qn_args_left(args) ? md_given_cutoff(md_arg_cutoff(args)) : 0;
    return lj;
}

typedef struct {
    md_pair_style style;
    char spelling[MD_NAME_LIMIT]; /* with its accelerator suffix; "" if a file set the style */

    /* lj/cut */
    double cutoff;
    md_mixing mixing;
    bool shift, tail;
    md_lj *lj;                       /* for each pair of types, once one is set */
    double tail_energy, tail_virial; /* each times the volume */

    /* eam, eam/alloy and eam/fs */
    md_eam_file *files;
    int file_count;
    struct {
        int file, element; /* `file` counts from 1 */
    } source[MD_TYPE_LIMIT + 1];
    bool warned_beyond_table; /* in this run */
} md_potential;

/* Local. Leaves no potential. */
void md_potential_free(md_potential *potential);

/* Makes md->field, or names what the deck has not set. */
qn_status md_prepare_field(md_state *md);

qn_status md_pair_style_command(void *state, qn_args *args);
qn_status md_pair_coeff_command(void *state, qn_args *args);
qn_status md_pair_modify_command(void *state, qn_args *args);

/* ---- lj.c; all local but md_prepare_lj ---- */

/* For types i <= j. A cutoff of zero stands for the style's. */
qn_status md_set_lj(md_state *md, int i, int j, md_lj lj);

/* What the deck set for types i <= j; and what is in force, with the mixing rule filling in and a
 * cutoff of zero if the pair is switched off. */
md_lj md_given_lj(const md_state *md, int i, int j);
md_lj md_mixed_lj(const md_state *md, int i, int j);

qn_status md_prepare_lj(md_state *md);

/* Fills the prepared field again, with energies that are shifted or not. The forces stay. */
qn_status md_load_lj_constants(md_state *md, bool shift);

/* ---- eam.c ---- */

/* Reads a file as the potential's last, and gives a type one of its elements. */
qn_status md_load_eam_file(md_state *md, const char *name);
void md_set_element(md_state *md, int type, int element);

qn_status md_prepare_eam(md_state *md);

/* Local. Warns, once in a run, if the tally of all ranks rests on extrapolation. */
void md_warn_beyond_table(md_state *md, const md_tally *tally);

#endif
