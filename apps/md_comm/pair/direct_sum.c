/* The force on one atom as a direct sum over all the others. */
#include <float.h>

#include "bond/bond.h"
#include "pair/model.h"

/* An atom that is bonded to the sample, directly or not. */
typedef struct {
    int64_t id;
    int bond_type; /* 0 for a far partner */
    double weight; /* of the pair */
} md_relative;

QN_DECLARE_VIEWS(md, relative, md_relative);

typedef struct {
    md_force_field field;
    md_box box;
    md_atom_arrays atoms;
    qn_const_f64_1d slope;
    md_atom sample;
    md_exclusions exclusions;
    uint64_t sample_word;
    md_bond_field bonds;
    md_relative_1d relatives;
    double distance_error; /* by rounding */
    bool of_density;
    md_direct density; /* the sample's, when summing EAM forces */
} md_sum_directly_args, md_sum_own_bonds_args;
QN_DECLARE_REDUCE(md_sum_own_bonds, md_direct);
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
                          double weight, md_direct *sum) {
    const double term = weight * term_at(k, j, r, 0), spread = k->density.uncertainty;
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

/* The sample's offset from the nearest image of atom j, which is so many boxes away. */
QN_KERNEL_INLINE double nearest_offset(const md_sum_directly_args *k, int64_t j, int axis,
                                       int *image) {
    const double offset = k->sample.x[axis] - qn_at(k->atoms.x, j, axis);
    const double side =
        qn_at(k->atoms.id, j) > k->sample.id ? 1 : -1; /* as partners.c breaks ties */
    *image = k->box.periodic[axis]
                 ? (int)(side * ceil(side * offset / k->box.length[axis] - (1 + 1e-9) / 2))
                 : 0;
    return offset - *image * k->box.length[axis];
}

/* Only the nearest image of a relative is special. */
QN_OUTLINED double weight_of(const md_sum_directly_args *k, int64_t j, int a, int b, int c) {
    for (int64_t n = 0; n < k->relatives.extent[0]; n++) {
        if (qn_at(k->relatives, n).id != qn_at(k->atoms.id, j)) continue;
        int image[3];
        for (int axis = 0; axis < 3; axis++) nearest_offset(k, j, axis, &image[axis]);
        if (image[0] == a && image[1] == b && image[2] == c) return qn_at(k->relatives, n).weight;
    }
    return 1;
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
                const double weight = r > 0 && r < range ? weight_of(k, j, a, b, c) : 0;
                if (weight != 0) add_pair(k, j, d, r, weight, sum);
            }
        }
    }
}

QN_OUTLINED double bond_term_at(const md_bond_field *bonds, int type, double r) {
    qn_pack c[MD_BOND_COEFF_LIMIT];
    for (int n = 0; n < MD_BOND_COEFF_LIMIT; n++) c[n] = qn_pack_of(qn_at(bonds->by_type, n, type));
    return qn_pack_lane(
        md_bond_at(bonds->style, c, qn_pack_of(r * r), qn_pack_first(1), false).fpair, 0);
}

QN_REDUCE_KERNEL(md_sum_own_bonds, k, j, sum, md_direct) {
    for (int64_t n = 0; n < k->relatives.extent[0]; n++) {
        const int type = qn_at(k->relatives, n).bond_type;
        if (type == 0 || qn_at(k->relatives, n).id != qn_at(k->atoms.id, j)) continue;
        int image;
        double d[3];
        for (int axis = 0; axis < 3; axis++) d[axis] = nearest_offset(k, j, axis, &image);
        const double r = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]), dr = k->distance_error;
        const double term = bond_term_at(&k->bonds, type, r);
        for (int axis = 0; axis < 3; axis++) sum->value[axis] += term * d[axis];

        /* A spring and a repulsion may cancel, and leave the rounding of each. */
        sum->uncertainty +=
            (ROUNDING * r + dr) * (fabs(term) + fabs(qn_at(k->bonds.by_type, 0, type))) +
            r * fabs(bond_term_at(&k->bonds, type, r + dr) - bond_term_at(&k->bonds, type, r - dr));
    }
}

#if QN_PASS_HOST
#include "pair/forces.h"

/* In a new pinned view. */
static qn_status list_relatives(const md_pair *pair, const md_atom *sample, md_relative_1d *list) {
    const md_system *sys = pair->sys;
    const md_partner_slots *partners = &pair->lists->partners;
    const int64_t *near = md_field_in(sys, sample, "bond_partner"),
                  *far = md_field_in(sys, sample, "far_partner");
    const int32_t *type = md_field_in(sys, sample, "bond_type"),
                  *distance = md_field_in(sys, sample, "far_distance");
    QN_TRY(qn_view_create(sys->exec, list, "relatives", QN_PINNED, partners->width));
    for (int n = 0; n < partners->width; n++) {
        const bool bond = n < partners->bonds;
        const int apart = bond ? 1 : distance[n - partners->bonds];
        list->data[n] = (md_relative){
            bond ? near[n] : far[n - partners->bonds], bond ? type[n] : 0,
            partners->unlisted >> apart & 1 ? pair->bonds.potential.weight[apart - 1] : 1};
    }
    return QN_OK;
}

static md_sum_directly_args arguments_for(const md_pair *pair, const md_atom *sample) {
    const md_system *sys = pair->sys;
    return (md_sum_directly_args){
        .field = pair->field,
        .box = sys->box,
        .atoms = sys->atoms,
        .slope = pair->slope.ro,
        .sample = *sample,
        .exclusions = pair->lists->request.exclusions,
        .sample_word = md_record_exclusions(sys, &pair->lists->rules.exclude, sample),
        .bonds = pair->bonds.field,
        .distance_error = ROUNDING * (md_box_extent(&sys->box) + pair->field.cutoff)};
}

static qn_status sum_directly(const md_pair *pair, const md_atom *sample, md_sum_directly_args args,
                              bool of_bonds, md_direct *sum) {
    const md_system *sys = pair->sys;
    if (sys->bonds.count > 0) QN_TRY(list_relatives(pair, sample, &args.relatives));
    QN_TRY(of_bonds
               ? qn_reduce_with(sys->exec, md_sum_own_bonds, sys->set.count, sum, QN_HOST, args)
               : qn_reduce_with(sys->exec, md_sum_directly, sys->set.count, sum, QN_HOST, args));
    qn_view_free(sys->exec, &args.relatives);
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, sum, sizeof *sum / sizeof(double));
    return QN_OK;
}

qn_status md_sum_force_directly(md_pair *pair, const md_atom *sample, md_direct *force) {
    md_sum_directly_args args = arguments_for(pair, sample);
    args.of_density = true;
    if (pair->field.style == MD_STYLE_EAM)
        QN_TRY(sum_directly(pair, sample, args, false, &args.density));
    args.of_density = false;
    return sum_directly(pair, sample, args, false, force);
}

qn_status md_sum_bonds_directly(md_pair *pair, const md_atom *sample, md_direct *force) {
    md_direct_init(force);
    if (pair->bonds.field.style == MD_BOND_NONE) return QN_OK;
    return sum_directly(pair, sample, arguments_for(pair, sample), true, force);
}
#endif
