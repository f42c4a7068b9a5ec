/* Forces of a few atoms against direct sums over all the others. */
#include <float.h>

#include "pair/force_field.h"
#include "system/atoms.h"
#include "system/box.h"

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
    md_force_field field;
    md_box box;
    md_atom_arrays atoms;
    qn_const_f64_1d slope;
    md_atom sample;
    double distance_error; /* by rounding */
    bool of_density;
    md_direct density; /* the sample's, when summing EAM forces */
} md_sum_directly_args;
QN_DECLARE_REDUCE(md_sum_directly, md_direct);

#define ROUNDING (64 * DBL_EPSILON)

/* The sample and an atom j, in every lane. */
QN_KERNEL_INLINE md_partners partners_of(const md_sum_directly_args *k, int64_t j,
                                         double extra_density) {
    const bool eam = k->field.style == MD_STYLE_EAM && !k->of_density;
    const double density = k->density.value[0] + extra_density;
    md_tally unused = {0};
    const md_partners of = {
        k->sample.type, eam ? md_embed_atom(&k->field.eam, k->sample.type, density, &unused) : 0,
        qn_pack_index_of(qn_at(k->atoms.type, j)), qn_pack_of(eam ? qn_at(k->slope, j) : 0),
        qn_pack_first(1)};
    return of;
}

/* The density that atom j gives the sample at a distance, or their fpair. */
QN_OUTLINED double term_at(const md_sum_directly_args *k, int64_t j, double r,
                           double extra_density) {
    const md_force_field *field = &k->field;
    const md_partners of = partners_of(k, j, extra_density);
    const md_variant variant = {field->style, true, false};
    const qn_pack r2 = qn_pack_of(r * r);
    const qn_pack term = k->of_density ? md_density_at(field, &field->eam, &of, r2)
                                       : md_pair_at(field, &field->eam, variant, &of, r2).fpair;
    return qn_pack_lane(term, 0);
}

/* A term is as uncertain as it changes within the rounding of its distance, so a pair at the cutoff
 * may count or not. */
QN_OUTLINED void add_pair(const md_sum_directly_args *k, int64_t j, const double d[3], double r,
                          md_direct *sum) {
    const double term = term_at(k, j, r, 0), spread = k->density.uncertainty;
    const double uncertainty =
        ROUNDING * fabs(term) +
        fabs(term_at(k, j, r + k->distance_error, 0) - term_at(k, j, r - k->distance_error, 0));
    if (k->of_density) {
        sum->value[0] += term;
        sum->uncertainty += uncertainty;
        return;
    }
    for (int axis = 0; axis < 3; axis++) sum->value[axis] += term * d[axis];
    sum->uncertainty +=
        r * (uncertainty + fabs(term_at(k, j, r, spread) - term_at(k, j, r, -spread)));
}

/* Every periodic image of every owned atom, with no use of cells, ghosts or lists. */
QN_REDUCE_KERNEL(md_sum_directly, k, j, sum, md_direct) {
    if (qn_at(k->atoms.type, j) == 0) return;
    const double range = k->field.cutoff + k->distance_error;
    double offset[3];
    int first[3], last[3];
    for (int axis = 0; axis < 3; axis++) {
        const double per_length = 1 / k->box.length[axis];
        offset[axis] = k->sample.x[axis] - qn_at(k->atoms.x, j, axis);
        first[axis] = (int)ceil((offset[axis] - range) * per_length);
        last[axis] = (int)floor((offset[axis] + range) * per_length);
        if (first[axis] > last[axis]) return;
    }
    for (int a = first[0]; a <= last[0]; a++) {
        for (int b = first[1]; b <= last[1]; b++) {
            for (int c = first[2]; c <= last[2]; c++) {
                const double d[3] = {offset[0] - a * k->box.length[0],
                                     offset[1] - b * k->box.length[1],
                                     offset[2] - c * k->box.length[2]};
                const double r = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
                if (r > 0 && r < range) add_pair(k, j, d, r, sum);
            }
        }
    }
}

#if QN_PASS_HOST
#include "run/verify.h"

enum { SAMPLES = 16 };

/* Gives all ranks the atom that is `place`-th among all slots, or the last before it. */
static qn_status share_sample(md_state *md, int64_t place, int64_t my_first, md_atom *sample) {
    int64_t slot = place - my_first;
    const bool mine = slot >= 0 && slot < md->sys.set.count;
    for (bool found = !mine; !found; slot--) {
        qn_records one;
        QN_TRY(qn_columns_mirror(&md->sys.set, (qn_span){slot, slot + 1}, &one));
        *sample = *md_atom_at(one, 0);
        found = sample->type != 0;
        qn_view_free(md->sys.exec, &one);
    }
    const int64_t owner = qn_comm_reduce_i64(md->sys.comm, QN_OP_MAX, mine ? md->sys.app->rank : 0);
    qn_comm_broadcast(md->sys.comm, (int)owner, sample, sizeof *sample);
    return QN_OK;
}

static qn_status sum_directly(md_state *md, md_sum_directly_args args, md_direct *sum) {
    QN_TRY(qn_reduce_with(md->sys.exec, md_sum_directly, md->sys.set.count, sum, QN_HOST, args));
    qn_comm_reduce(md->sys.comm, QN_OP_SUM, QN_F64, sum, sizeof *sum / sizeof(double));
    return QN_OK;
}

qn_status md_compare_forces(md_state *md, md_force_error *worst) {
    md_sum_directly_args args = {
        .field = md->pair.field,
        .box = md->sys.box,
        .atoms = md->sys.atoms,
        .slope = md->pair.slope.ro,
        .distance_error = ROUNDING * (md_box_extent(&md->sys.box) + md->pair.field.cutoff)};
    int64_t slots;
    const int64_t my_first = qn_comm_offset(md->sys.comm, md->sys.set.count, &slots);
    const int64_t samples = QN_MIN(slots, SAMPLES);
    double mean_limit = 0;
    for (int64_t n = 0; n < samples; n++) {
        /* From the first slot, which is in a corner, to the last. */
        const int64_t place = samples == 1 ? 0 : (slots - 1) * n / (samples - 1);
        QN_TRY(share_sample(md, place, my_first, &args.sample));
        args.of_density = true;
        if (md->pair.field.style == MD_STYLE_EAM) QN_TRY(sum_directly(md, args, &args.density));
        args.of_density = false;
        md_direct force;
        QN_TRY(sum_directly(md, args, &force));

        const double *f = args.sample.f;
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

static bool takes_steps(const md_state *md) {
    return md->script.run.last > md->script.run.first;
}

qn_status md_begin_audit(md_state *md, md_audit *audit) {
    md_tally tally = md->tally;
    QN_TRY(md_compare_forces(md, &audit->forces));
    if (takes_steps(md)) QN_TRY(md_tally_conserved(md, &tally));
    audit->motion = md->motion;
    audit->potential_energy = tally.energy;
    return QN_OK;
}

qn_status md_finish_audit(md_state *md, md_audit *audit) {
    md_tally tally = md->tally;
    if (takes_steps(md)) {
        const qn_stopwatch watch = md->script.run.watch;
        /* Where steps are not fused, a fix may have changed the last step's forces. */
        if (md->fused && md_lists_are_current(&md->lists))
            QN_TRY(md_compare_forces(md, &audit->forces));
        QN_TRY(md_reneighbor(&md->lists));
        QN_TRY(md_try_step(md, &audit->forces, &tally));
        md->script.run.watch = watch;
    }
    md_check_conservation(md, audit, tally.energy);
    qn_check(md->sys.app, "force_error", audit->forces.error, audit->forces.limit);
    return QN_OK;
}
#endif
