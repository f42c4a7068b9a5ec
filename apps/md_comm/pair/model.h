/* A model is a potential that brings its own lists and kernels. Its hooks are collective. */
#ifndef MD_PAIR_MODEL_H
#define MD_PAIR_MODEL_H

#include "neighbor/neighbor.h"
#include "pair/force_field.h"
#include "system/system.h"
#include "system/verlet.h"

typedef struct md_pair md_pair;

typedef enum { MD_MOVES_POINTS, MD_MOVES_SPHERES } md_mover;

/* A form of list, and the kernels that read it. */
typedef struct {
    const md_list_form *form;

    /* Stores the forces and, unless `tally` is NULL, this rank's sums. */
    qn_status (*forces)(md_pair *pair, md_tally *tally);

    /* Optional. Uses the forces to finish this step and begin the next, and need not store them. */
    qn_status (*advance)(md_pair *pair, const md_verlet *verlet);
    md_mover mover;
} md_engine;

/* A density or a force, and how far rounding could move it. */
typedef struct {
    double value[3], uncertainty;
} md_direct;

QN_INLINE void md_direct_init(md_direct *sum) {
    sum->value[0] = sum->value[1] = sum->value[2] = sum->uncertainty = 0;
}

QN_INLINE void md_direct_join(md_direct *sum, const md_direct *other) {
    for (int axis = 0; axis < 3; axis++) sum->value[axis] += other->value[axis];
    sum->uncertainty += other->uncertainty;
}

typedef struct {
    const char *short_name; /* of its cases, and of its group in restart files */

    /* The rest of pair_style, which makes the potential's `state`; and of pair_coeff. */
    qn_status (*settings)(md_pair *pair, qn_args *args);
    qn_status (*coeff)(md_pair *pair, qn_span first, qn_span second, qn_args *args);
    void (*destroy)(md_pair *pair); /* local */

    /* Before a run. Sets the engine, the field's cutoff and well depth, and `flops_a_pair`. */
    qn_status (*prepare)(md_pair *pair, md_list_request *request);

    /* The force on an atom by other means than the engine's, summed over the ranks. All ranks have
     * its whole record. */
    qn_status (*direct_force)(md_pair *pair, const md_atom *sample, md_direct *force);

    /* The rest are optional. As md_tally_each_atom. */
    qn_status (*tally_each_atom)(md_pair *pair, qn_f64_2d values);

    /* Only for forces that dissipate: the energy on all ranks that neither the tally nor the atoms'
     * velocities show, as of springs and spins. The total may then fall. */
    qn_status (*hidden_energy)(md_pair *pair, double *energy);

    /* Reading makes the `state`, and comes before the atoms are read. */
    qn_status (*write_restart)(md_pair *pair, qn_file *file);
    qn_status (*read_restart)(md_pair *pair, const qn_file *file);
} md_model;

#define MD_MODELS(X)                                                                               \
    X(md_snap_model, "snap")                                                                       \
    X(md_overlay_model, "hybrid/overlay")                                                          \
    X(md_hybrid_model, "hybrid")                                                                   \
    X(md_zero_model, "zero")                                                                       \
    X(md_hooke_model, "gran/hooke/history")                                                        \
    X(md_none_model, "none")

#define MD_MODEL_DECLARATION(model, name) extern const md_model model;
MD_MODELS(MD_MODEL_DECLARATION)

#endif
