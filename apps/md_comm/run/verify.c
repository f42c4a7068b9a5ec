/* Forces of a few atoms against direct sums over all the others. */
#include "run/verify.h"

#include <float.h>
#include <stdlib.h>

#include "run/trial_spheres.h"

enum { SAMPLES = 16 };

/* Gives all ranks the record of the atom that is `place`-th among all slots, or the last before it.
 */
static qn_status share_sample(md_system *sys, int64_t place, int64_t my_first, md_atom *sample) {
    int64_t slot = place - my_first;
    const bool mine = slot >= 0 && slot < sys->set.count;
    for (bool found = !mine; !found; slot--) {
        qn_records one;
        QN_TRY(qn_columns_mirror(&sys->set, (qn_span){slot, slot + 1}, &one));
        memcpy(sample, one.data, (size_t)sys->set.record_bytes);
        found = sample->type != 0;
        qn_view_free(sys->exec, &one);
    }
    const int64_t owner = qn_comm_reduce_i64(sys->comm, QN_OP_MAX, mine ? sys->app->rank : 0);
    qn_comm_broadcast(sys->comm, (int)owner, sample, sys->set.record_bytes);
    return QN_OK;
}

static qn_status compare_samples(md_pair *pair, md_atom *sample, md_force_error *worst) {
    const md_model *model = pair->potential.model;
    int64_t slots;
    const int64_t my_first = qn_comm_offset(pair->sys->comm, pair->sys->set.count, &slots);
    const int64_t samples = QN_MIN(slots, SAMPLES);
    double mean_limit = 0;
    for (int64_t n = 0; n < samples; n++) {
        /* From the first slot, which is in a corner, to the last. */
        const int64_t place = samples == 1 ? 0 : (slots - 1) * n / (samples - 1);
        QN_TRY(share_sample(pair->sys, place, my_first, sample));
        md_direct force, of_bonds;
        QN_TRY((model ? model->direct_force : md_sum_force_directly)(pair, sample, &force));
        QN_TRY(md_sum_bonds_directly(pair, sample, &of_bonds));
        md_direct_join(&force, &of_bonds);

        const double *f = sample->f;
        const double error =
            hypot(hypot(f[0] - force.value[0], f[1] - force.value[1]), f[2] - force.value[2]);
        mean_limit += force.uncertainty / (double)samples;
        const double limit = fmax(force.uncertainty, DBL_MIN);
        if (worst->limit == 0 || isnan(error) || error / limit > worst->error / worst->limit) {
            worst->error = error;
            worst->limit = limit;
        }
    }
    worst->mean_limit = fmax(worst->mean_limit, mean_limit);
    return QN_OK;
}

qn_status md_compare_forces(md_state *md, md_force_error *worst) {
    md_atom *sample;
    QN_TRY(qn_calloc("a sample", 1, (size_t)md->sys.set.record_bytes, &sample));
    const qn_status status = compare_samples(&md->pair, sample, worst);
    free(sample);
    return status;
}

static bool takes_steps(const md_state *md) {
    return md->script.run.last > md->script.run.first;
}

static bool fixes_change_forces(const md_state *md) {
    QN_EACH(qn_source, fix, md->script.fixes) {
        if (fix->style->at[MD_POST_FORCE]) return true;
    }
    return false;
}

/* A build settles which image of a bonded pair is special. Another may since have come nearer. */
static bool special_images_may_change(const md_state *md) {
    const md_box *box = &md->sys.box;
    bool narrow = false;
    for (int axis = 0; axis < box->dimension; axis++)
        narrow |= box->periodic[axis] && box->length[axis] < 2 * md->ghosts.range;
    return narrow && md->lists.partners.unlisted != 0;
}

qn_status md_begin_audit(md_state *md, md_audit *audit) {
    md_tally tally = md->tally;
    QN_TRY(md_compare_forces(md, &audit->forces));
    if (takes_steps(md)) QN_TRY(md_tally_conserved(md, &tally));
    return md_note_conserved(md, audit, &tally);
}

qn_status md_finish_audit(md_state *md, md_audit *audit) {
    md_tally tally = md->tally;
    if (takes_steps(md)) {
        const qn_stopwatch watch = md->script.run.watch;
        if (!fixes_change_forces(md) && md->pair.engine->mover == MD_MOVES_POINTS &&
            md_lists_are_current(&md->lists) && !special_images_may_change(md))
            QN_TRY(md_compare_forces(md, &audit->forces));
        QN_TRY(md_reneighbor(&md->lists));
        QN_TRY(md_try_step(md, &audit->forces, &tally));
        QN_TRY(md_try_sphere_step(md, &audit->forces));
        md->script.run.watch = watch;
    }
    QN_TRY(md_check_conservation(md, audit, &tally));
    if (md->pair.bonds.field.style != MD_BOND_NONE) {
        const int64_t ends = qn_comm_reduce_i64(md->sys.comm, QN_OP_SUM, md->pair.bonds.ends);
        qn_check(md->sys.app, "bond_count", (double)ends / 2 - (double)md->sys.bonds.count, 0);
    }
    qn_check(md->sys.app, "force_error", audit->forces.error, audit->forces.limit);
    return QN_OK;
}
