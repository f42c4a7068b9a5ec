/* The force on one atom as a direct sum over all the others. */
#include <float.h>

#include "pair/model.h"

typedef struct {
    md_force_field field;
    md_box box;
    md_atom_arrays atoms;
    qn_const_f64_1d slope;
    md_atom sample;
    md_exclusions exclusions;
    uint64_t sample_word;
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
    if (k->exclusions.word.data && md_words_exclude(k->sample_word, qn_at(k->exclusions.word, j)))
        return;
    const double range = k->field.cutoff + k->distance_error;
    double offset[3];
    int first[3], last[3];
    for (int axis = 0; axis < 3; axis++) {
        const double per_length = 1 / k->box.length[axis];
        offset[axis] = k->sample.x[axis] - qn_at(k->atoms.x, j, axis);
        const bool periodic = k->box.periodic[axis];
        first[axis] = periodic ? (int)ceil((offset[axis] - range) * per_length) : 0;
        last[axis] = periodic ? (int)floor((offset[axis] + range) * per_length) : 0;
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
#include "pair/forces.h"

static qn_status sum_directly(const md_system *sys, md_sum_directly_args args, md_direct *sum) {
    QN_TRY(qn_reduce_with(sys->exec, md_sum_directly, sys->set.count, sum, QN_HOST, args));
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, sum, sizeof *sum / sizeof(double));
    return QN_OK;
}

qn_status md_sum_force_directly(md_pair *pair, const md_atom *sample, md_direct *force) {
    const md_system *sys = pair->sys;
    md_sum_directly_args args = {
        .field = pair->field,
        .box = sys->box,
        .atoms = sys->atoms,
        .slope = pair->slope.ro,
        .sample = *sample,
        .exclusions = pair->lists->request.exclusions,
        .sample_word = md_record_exclusions(sys, &pair->lists->rules.exclude, sample),
        .distance_error = ROUNDING * (md_box_extent(&sys->box) + pair->field.cutoff),
        .of_density = true};
    if (pair->field.style == MD_STYLE_EAM) QN_TRY(sum_directly(sys, args, &args.density));
    args.of_density = false;
    return sum_directly(sys, args, force);
}
#endif
