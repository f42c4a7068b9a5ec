/* The potential as the deck describes it, and the engines that find its forces. An engine is a form
 * of list and the kernels that read it. Engines differ in their schedules alone: the physics is in
 * force_field.h. */
#ifndef MD_PAIR_PAIR_H
#define MD_PAIR_PAIR_H

#include "bond/bond.h"
#include "pair/eam_file.h"
#include "pair/model.h"

/* In the order of md_pair_style, from 1. */
#define MD_PAIR_STYLE_NAMES                                                                        \
    (&(MD_PAIRWISE_STYLES(QN_STYLE_NAME) "|eam|eam/alloy|eam/fs" MD_MODELS(QN_STYLE_NAME))[1])

typedef enum { MD_MIX_GEOMETRIC, MD_MIX_ARITHMETIC, MD_MIX_SIXTHPOWER } md_mixing;

typedef struct {
    md_pair_style style;
    char spelling[QN_NAME_LIMIT]; /* with its accelerator suffix; "" if a file set the style */

    /* With MD_STYLE_MODEL. The model owns the state. */
    const md_model *model;
    void *state;

    /* Pairwise styles. */
    double cutoff, inner;
    md_mixing mixing;
    bool shift, tail;
    md_coeffs *coeffs;               /* for each pair of types, once one is set */
    double tail_energy, tail_virial; /* each times the volume */

    /* eam, eam/alloy and eam/fs */
    md_eam_file *files;
    int file_count;
    struct {
        int file, element; /* `file` counts from 1, and is 0 for none; SNAP uses these too */
    } source[MD_TYPE_LIMIT + 1];
    bool warned_beyond_table; /* in this run */
} md_potential;

extern const md_engine md_atom_engine, md_brick_engine, md_cluster_engine, md_tile_engine;

/* What a potential, or any of its parts, does with a pair to which special_bonds gives a weight: it
 * scales it; or keeps it whole unless its weights are both 0; and it may be unable to lose it. */
enum { MD_SCALES = 1, MD_KEEPS_WHOLE = 2, MD_NEEDS_ALL = 4 };

struct md_pair {
    md_system *sys;
    md_neighbor *lists;
    bool tuned;
    bool is_part;                  /* of a hybrid potential, which may leave types out */
    const md_engine *usual_engine; /* for pairwise styles and EAM, on this back end */
    md_potential potential;
    md_bonds bonds;
    bool each_atom; /* a compute needs md_tally_each_atom in the next run */

    /* For a run. */
    const md_engine *engine;
    bool stepping;         /* these forces are a step's own, and not those of a set-up or a check */
    const md_verlet *step; /* what the fixes will do, for md_pair_prepare; NULL outside a run */
    double flops_a_pair;
    int special; /* MD_SCALES and its like */
    md_force_field field;
    qn_f64_3d splines[3];
    qn_f64_1d slope; /* EAM: of each atom's embedding energy, ghosts included */

    /* For the engines. */
    qn_f64_2d next_x;
    md_tally_1d tallies;    /* pinned: of each block of columns, or each tile */
    qn_i32_1d order, done;  /* of the blocks in a sweep */
    int64_t cleared_at_age; /* the lists' age at which `advance` left the forces zero, or -1 */
};

/* All local. The pair borrows the lists, and must stay where it is. Freeing leaves no potential. */
qn_status md_pair_create(md_neighbor *lists, bool tuned, md_pair *pair);
void md_potential_free(md_pair *pair);

/* Makes the field of a run and says what it needs of the lists, or names what the deck has not set.
 */
qn_status md_pair_prepare(md_pair *pair, md_list_request *request);

/* All local. The first frees what the one above made. The second asks for lists as far as the
 * field's cutoff, for all types. The third is that energy in the deck's units, or 1. */
void md_free_field(md_pair *pair);
void md_request_cutoff(const md_pair *pair, md_list_request *request);
double md_electronvolt(const md_pair *pair);

/* Local. Shifts the prepared energies that jump at a cutoff, or shifts them back. */
qn_status md_remove_jumps(md_pair *pair, bool remove);

/* Local. For engines whose kernels write `next_x`: before the launch, and after it. */
qn_status md_borrow_next_positions(md_pair *pair);
void md_take_next_positions(md_pair *pair);

/* ---- settings.c ---- */

/* Models have the numbers from MD_STYLE_MODEL on, and other styles have no model. */
md_pair_style md_arg_pair_style(qn_args *args);
const md_model *md_model_of(md_pair_style style);

/* Take a style's own words of pair_style, for a potential that is empty or is of that style and has
 * no model; and the rest of pair_coeff. */
qn_status md_take_settings(md_pair *pair, md_pair_style style, qn_args *args);
qn_status md_take_coeffs(md_pair *pair, qn_span first, qn_span second, qn_args *args);

/* Local. For a pair_coeff that must be of all types, and must have an element left for each. An
 * element is its place among the names, or -1 for a part's NULL. */
qn_status md_require_elements(const md_pair *pair, qn_span first, qn_span second,
                              const qn_args *args, const char *files);
int md_arg_element(const md_pair *pair, qn_args *args, const char *const *names, int count);

/* ---- pairwise.c; all local but md_prepare_pairwise ---- */

/* NULL for a style that is not pairwise. */
const md_pairwise_style *md_pairwise_style_of(md_pair_style style);
const char *md_pairwise_name(md_pair_style style);

static inline double md_given_cutoff(double cutoff) {
    return cutoff > 0 ? cutoff : MD_SWITCHED_OFF;
}

/* Take a cutoff, and a style's coefficients with or without one, in the manner of args.h. */
double md_arg_cutoff(qn_args *args);
md_coeffs md_arg_coeffs(const md_pairwise_style *style, qn_args *args);

/* For types i <= j. A cutoff of zero stands for the style's. */
qn_status md_set_coeffs(md_pair *pair, int i, int j, md_coeffs coeffs);

/* What the deck set for types i <= j; and what is in force, with the mixing rule filling in and a
 * cutoff of zero if the pair is switched off. */
md_coeffs md_given_coeffs(const md_pair *pair, int i, int j);
md_coeffs md_mixed_coeffs(const md_pair *pair, int i, int j);

/* QN_BAD_INPUT unless there are coefficients for every pair. */
qn_status md_require_coeffs(const md_pair *pair);
qn_status md_fail_unset(int i, int j);

qn_status md_prepare_pairwise(md_pair *pair);

/* Fills the prepared field again, with energies that are shifted or not. The forces stay. */
qn_status md_load_constants(md_pair *pair, bool shift);

/* ---- eam.c ---- */

/* Looks in the working directory, beside the open decks, and in LAMMPS_POTENTIALS. */
qn_status md_find_potential_file(md_pair *pair, const char *name, char path[QN_PATH_LIMIT]);

/* Local. QN_BAD_INPUT, for a file whose units are not the deck's. */
qn_status md_fail_units(const md_pair *pair, const char *name, const char *units);

/* Reads a file as the potential's last, and gives a type one of its elements, or with -1 none. */
qn_status md_load_eam_file(md_pair *pair, const char *name);
void md_set_element(md_pair *pair, int type, int element);

qn_status md_prepare_eam(md_pair *pair);

/* Local. Warns, once in a run, if the tally of all ranks rests on extrapolation. */
void md_warn_beyond_table(md_pair *pair, const md_tally *tally);

#endif
