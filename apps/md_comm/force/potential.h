/* The potential as the deck describes it, and its translation into a field (field.h). */
#ifndef MD_POTENTIAL_H
#define MD_POTENTIAL_H

#include "force/eam_file.h"
#include "force/field.h"

typedef enum { MD_STYLE_NONE, MD_STYLE_LJ, MD_STYLE_EAM, MD_STYLE_ALLOY } md_pair_style;
typedef enum { MD_MIX_GEOMETRIC, MD_MIX_ARITHMETIC, MD_MIX_SIXTHPOWER } md_mixing;

/* A cutoff of zero marks a pair of types that the deck has not set. */
typedef struct {
    double epsilon, sigma, cutoff;
} md_lj;

static inline double md_arg_cutoff(qn_args *args) {
    return qn_arg_real_in(args, "cutoff", 1e-30, 1e30);
}

/* Takes EPSILON SIGMA [CUTOFF], in the manner of args.h. */
static inline md_lj md_arg_lj(qn_args *args) {
    md_lj lj;
    lj.epsilon = qn_arg_real(args, "epsilon");
    lj.sigma = qn_arg_nonnegative(args, "sigma");
    lj.cutoff = qn_args_left(args) ? md_arg_cutoff(args) : 0;
    return lj;
}

typedef struct {
    md_pair_style style;

    /* lj/cut */
    double cutoff;
    md_mixing mixing;
    bool shift, tail;
    md_lj *lj;                       /* for each pair of types, once one is set */
    double tail_energy, tail_virial; /* each times the volume */

    /* eam and eam/alloy */
    md_eam_file *files;
    int file_count;
    struct {
        int file, element; /* `file` counts from 1 */
    } source[MD_TYPE_LIMIT + 1];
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

/* What the deck set for types i <= j, and the same with the mixing rule filling in. */
md_lj md_given_lj(const md_state *md, int i, int j);
md_lj md_mixed_lj(const md_state *md, int i, int j);

qn_status md_prepare_lj(md_state *md);

/* ---- eam.c ---- */

/* Reads a file as the potential's last, and gives a type one of its elements. */
qn_status md_load_eam_file(md_state *md, const char *name);
void md_set_element(md_state *md, int type, int element);

qn_status md_prepare_eam(md_state *md);

#endif
