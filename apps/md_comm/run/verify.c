#include "run/verify.h"

#include <float.h>

#include "domain/atoms.h"
#include "domain/box.h"
#include "force/field.h"

/* A density or a force, and how far rounding could move it. */
typedef struct {
    double value[3], doubt;
} md_direct;

QN_INLINE void md_direct_init(md_direct *sum) {
    sum->value[0] = sum->value[1] = sum->value[2] = sum->doubt = 0;
}

QN_INLINE void md_direct_join(md_direct *sum, const md_direct *other) {
    for (int axis = 0; axis < 3; axis++) sum->value[axis] += other->value[axis];
    sum->doubt += other->doubt;
}

typedef struct {
    md_field field;
    md_box box;
    md_properties atoms;
    qn_const_f64_1d slope;
    md_atom sample;
    double blur; /* the rounding error of a distance */
    bool of_density;
    md_direct density; /* the sample's, when summing EAM forces */
} md_sum_directly_args;
QN_DECLARE_REDUCE(md_sum_directly, md_direct);

#define ROUNDING (64 * DBL_EPSILON)

QN_KERNEL_INLINE double density_at(const md_sum_directly_args *k, int type, double r) {
    return r < k->field.cutoff ? md_density_at(&k->field, type, k->sample.type, r).value : 0;
}

QN_KERNEL_INLINE double push_at(const md_sum_directly_args *k, md_partner other, double r,
                                double extra_density) {
    md_partner self = {k->sample.type, 0};
    if (k->field.kind == MD_EAM)
        self.slope = md_embed(&k->field, self.type, k->density.value[0] + extra_density).slope;
    return md_pair_at(&k->field, k->field.kind, self, other, r * r).push;
}

/* A term's doubt is how much it changes within the blur, so a pair at the cutoff may count or not.
 */
QN_OUTLINED void add_pair(const md_sum_directly_args *k, int64_t j, const double d[3], double r,
                          md_direct *sum) {
    const md_partner other = {qn_at(k->atoms.type, j),
                              k->field.kind == MD_EAM ? qn_at(k->slope, j) : 0};
    if (k->of_density) {
        const double density = density_at(k, other.type, r);
        sum->value[0] += density;
        sum->doubt += ROUNDING * fabs(density) + fabs(density_at(k, other.type, r + k->blur) -
                                                      density_at(k, other.type, r - k->blur));
        return;
    }
    const double push = push_at(k, other, r, 0), doubt = k->density.doubt;
    for (int axis = 0; axis < 3; axis++) sum->value[axis] += push * d[axis];
    sum->doubt += r * (ROUNDING * fabs(push) +
                       fabs(push_at(k, other, r + k->blur, 0) - push_at(k, other, r - k->blur, 0)) +
                       fabs(push_at(k, other, r, doubt) - push_at(k, other, r, -doubt)));
}

/* Every periodic image of every owned atom, with no use of cells, ghosts or lists. */
QN_REDUCE_KERNEL(md_sum_directly, k, j, sum, md_direct) {
    if (qn_at(k->atoms.type, j) == 0) return;
    const double range = k->field.cutoff + k->blur;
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
#include <quern/boxes.h>

#include "md.h"

enum { SAMPLES = 16 };

/* Gives all ranks the atom that is `place`-th among all slots, or the last before it. */
static qn_status share_sample(md_state *md, int64_t place, int64_t my_first, md_atom *sample) {
    int64_t slot = place - my_first;
    const bool mine = slot >= 0 && slot < md->atoms.slots;
    for (bool found = !mine; !found; slot--) {
        md_atom_1d one;
        QN_TRY(md_atoms_read(md, (qn_span){slot, slot + 1}, &one));
        found = one.extent[0] == 1;
        if (found) *sample = one.data[0];
        qn_view_free(md->exec, &one);
    }
    const int64_t owner = qn_comm_reduce_i64(md->comm, QN_OP_MAX, mine ? md->app->rank : 0);
    qn_comm_broadcast(md->comm, (int)owner, sample, sizeof *sample);
    return QN_OK;
}

static qn_status sum_directly(md_state *md, md_sum_directly_args args, md_direct *sum) {
    QN_TRY(qn_reduce_with(md->exec, md_sum_directly, md->atoms.slots, sum, QN_HOST, args));
    qn_comm_reduce(md->comm, QN_OP_SUM, QN_F64, sum, sizeof *sum / sizeof(double));
    return QN_OK;
}

qn_status md_compare_forces(md_state *md, md_force_error *worst) {
    md_sum_directly_args args = {.field = md->field,
                                 .box = md->box,
                                 .atoms = md->atoms.now,
                                 .slope = md->lists.slope.ro,
                                 .blur = ROUNDING * (md_box_extent(&md->box) + md->field.cutoff)};
    int64_t slots;
    const int64_t my_first = qn_comm_offset(md->comm, md->atoms.slots, &slots);
    const int64_t samples = QN_MIN(slots, SAMPLES);
    double mean_limit = 0;
    for (int64_t n = 0; n < samples; n++) {
        /* From the first slot, which is in a corner, to the last. */
        const int64_t place = samples == 1 ? 0 : (slots - 1) * n / (samples - 1);
        QN_TRY(share_sample(md, place, my_first, &args.sample));
        args.of_density = true;
        if (md->field.kind == MD_EAM) QN_TRY(sum_directly(md, args, &args.density));
        args.of_density = false;
        md_direct force;
        QN_TRY(sum_directly(md, args, &force));

        const double *f = args.sample.f;
        const double error =
            hypot(hypot(f[0] - force.value[0], f[1] - force.value[1]), f[2] - force.value[2]);
        mean_limit += force.doubt / (double)samples;
        const double limit = fmax(force.doubt, DBL_MIN);
        if (worst->limit == 0 || isnan(error) || error / limit > worst->error / worst->limit) {
            worst->error = error;
            worst->limit = limit;
        }
    }
    worst->mean_limit = fmax(worst->mean_limit, mean_limit);
    return QN_OK;
}

static bool takes_steps(const md_state *md) {
    return md->run.last_step > md->run.first_step;
}

qn_status md_begin_audit(md_state *md, md_audit *audit) {
    md_tally tally = md->run.tally;
    QN_TRY(md_compare_forces(md, &audit->forces));
    if (takes_steps(md)) QN_TRY(md_tally_conserved(md, &tally));
    audit->motion = md->run.motion;
    audit->potential_energy = tally.energy;
    return QN_OK;
}

/* Whether the deck's rules promise that the last step's lists lacked no pair. */
static bool lists_were_current(const md_state *md) {
    const md_list_rules *rules = &md->rules;
    const int64_t age = md->run.list_age;
    return age == 0 ||
           (rules->check && !rules->once && age >= rules->delay && age % rules->every == 0);
}

qn_status md_finish_audit(md_state *md, md_audit *audit) {
    md_tally tally = md->run.tally;
    if (takes_steps(md)) {
        const qn_stopwatch watch = md->run.watch;
        if (lists_were_current(md)) QN_TRY(md_compare_forces(md, &audit->forces));
        QN_TRY(md_rebuild(md));
        QN_TRY(md_try_step(md, &audit->forces, &tally));
        md->run.watch = watch;
    }
    md_check_balance(md, audit, tally.energy);
    qn_check(md->app, "force_error", audit->forces.error, audit->forces.limit);
    return QN_OK;
}
#endif
