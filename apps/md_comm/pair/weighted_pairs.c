#include "neighbor/neighbor.h"
#include "pair/force_field.h"

typedef struct {
    md_force_field field;
    md_list_request request;
    md_partner_slots partners;
    md_atom_arrays atoms;
    double weight[4]; /* by the number of bonds */
    bool new_lists;
    qn_f64_2d values;
} md_weighted_pairs_args;
QN_DECLARE_REDUCE(md_weighted_pairs, md_tally);

/* Whether a list would hold the pair, if it were an ordinary one. A double bond counts once. */
QN_KERNEL_INLINE bool is_listed(const md_weighted_pairs_args *k, int64_t i, int entry, double r2) {
    const int32_t j = qn_at(k->partners.slot, i, entry);
    for (int earlier = 0; earlier < entry; earlier++)
        if (qn_at(k->partners.slot, i, earlier) == j) return false;
    const double list2 =
        k->request.by_type.data
            ? qn_at(k->request.by_type, qn_at(k->atoms.type, i), qn_at(k->atoms.type, j))
            : k->request.list2;
    return r2 <= list2 && !md_excluded(&k->request.exclusions, i, j);
}

QN_REDUCE_KERNEL(md_weighted_pairs, k, i, tally, md_tally) {
    const md_atom_arrays *atoms = &k->atoms;
    const md_variant variant = {k->field.style, k->field.mixed, false};
    md_vectors f = md_load_vectors(&atoms->f, md_one_slot(i));
    md_lane_tally lanes = {0};
    for (int entry = 0; entry < k->partners.width; entry++) {
        if (qn_at(k->partners.slot, i, entry) == i) continue; /* a hole has no distances */
        const int32_t j = md_unlisted_partner(&k->partners, i, entry);
        if (j == i) continue;
        const double weight = k->weight[md_bonds_apart(&k->partners, i, entry)];
        const md_vectors d = {qn_pack_of(qn_at(atoms->x, i, 0) - qn_at(atoms->x, j, 0)),
                              qn_pack_of(qn_at(atoms->x, i, 1) - qn_at(atoms->x, j, 1)),
                              qn_pack_of(qn_at(atoms->x, i, 2) - qn_at(atoms->x, j, 2))};
        const qn_pack r2 = md_square(d);
        if (k->new_lists)
            qn_at(k->partners.listed, i, entry) = is_listed(k, i, entry, qn_pack_lane(r2, 0));
        if (weight == 0 || !qn_at(k->partners.listed, i, entry)) continue;
        md_partners of = {0};
        of.type_i = variant.mixed ? qn_at(atoms->type, i) : 1;
        of.type_j = qn_pack_index_of(variant.mixed ? qn_at(atoms->type, j) : 1);
        of.listed = qn_pack_first(1);
        md_pair_terms terms = md_pair_at(&k->field, &k->field.eam, variant, &of, r2);
        terms.fpair *= weight;
        terms.energy *= weight;
        f = md_add_scaled(f, terms.fpair, d);
        md_tally_pairs(&lanes, terms, d);
    }
    md_tally own;
    md_tally_init(&own);
    md_tally_lanes(&own, &lanes, 0.5, 1);
    md_tally_join(tally, &own);
    if (!k->values.data) md_store_vectors(&atoms->f, md_one_slot(i), f);
    for (int n = 0; k->values.data && n < 7; n++)
        qn_at(k->values, i, n) += n == 0 ? own.energy : own.virial[n - 1];
}

#if QN_PASS_HOST
#include "pair/weighted_pairs.h"

qn_status md_add_weighted_pairs(md_pair *pair, md_tally *tally, qn_f64_2d values) {
    const md_system *sys = pair->sys;
    md_partner_slots *partners = &pair->lists->partners;
    if (!partners->weighted) return QN_OK;
    const double *weight = pair->bonds.potential.weight;
    const int64_t slots = md_slots_with_partners(sys, partners);
    const md_weighted_pairs_args args = {.field = pair->field,
                                         .request = pair->lists->request,
                                         .partners = *partners,
                                         .atoms = sys->atoms,
                                         .weight = {0, weight[0], weight[1], weight[2]},
                                         .new_lists = pair->lists->age == 0,

                                         .values = values};
    md_tally sums;
    QN_TRY(qn_reduce_with(sys->exec, md_weighted_pairs, slots, &sums, QN_HOST, args));
    if (tally) md_tally_join(tally, &sums);
    return QN_OK;
}
#endif
