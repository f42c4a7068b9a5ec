#include "bond/bond.h"

typedef struct {
    md_tally tally;
    double ends;
} md_bond_sums;

QN_INLINE void md_bond_sums_init(md_bond_sums *sums) {
    md_tally_init(&sums->tally);
    sums->ends = 0;
}

QN_INLINE void md_bond_sums_join(md_bond_sums *sums, const md_bond_sums *other) {
    md_tally_join(&sums->tally, &other->tally);
    sums->ends += other->ends;
}

typedef struct {
    md_bond_field field;
    md_atom_arrays atoms;
    int64_t slots;
    qn_f64_2d values;
} md_bond_forces_args, md_tally_bonds_args, md_tally_own_bonds_args;
QN_DECLARE_KERNEL(md_bond_forces);
QN_DECLARE_REDUCE(md_tally_bonds, md_bond_sums);
QN_DECLARE_KERNEL(md_tally_own_bonds);

QN_KERNEL_INLINE void add_forces(const md_bond_forces_args *k, md_slots slots, md_lane_tally *sums,
                                 double *ends) {
    const md_atom_arrays *atoms = &k->atoms;
    md_store_vectors(&atoms->f, slots,
                     md_add_bonds(&k->field, atoms, slots, md_load_vectors(&atoms->x, slots),
                                  md_load_vectors(&atoms->f, slots), sums, ends));
}

QN_KERNEL(md_bond_forces, k, n) {
    const md_slots slots = md_pack_of_slots(n, k->slots), whole = {slots.first, QN_PACK};
    if (slots.count == QN_PACK)
        add_forces(k, whole, NULL, NULL);
    else
        add_forces(k, slots, NULL, NULL);
}

QN_REDUCE_KERNEL(md_tally_bonds, k, n, sums, md_bond_sums) {
    md_lane_tally lanes = {0};
    add_forces(k, md_pack_of_slots(n, k->slots), &lanes, &sums->ends);
    md_tally_lanes(&sums->tally, &lanes, 0.5, 1);
}

QN_KERNEL(md_tally_own_bonds, k, i) {
    const md_vectors x = md_load_vectors(&k->atoms.x, md_one_slot(i));
    md_lane_tally lanes = {0};
    double ends = 0;
    md_add_bonds(&k->field, &k->atoms, md_one_slot(i), x, x, &lanes, &ends);
    qn_at(k->values, i, 0) += 0.5 * qn_pack_sum(lanes.energy);
    for (int n = 0; n < 6; n++) qn_at(k->values, i, 1 + n) += 0.5 * qn_pack_sum(lanes.virial[n]);
}

#if QN_PASS_HOST
#include <inttypes.h>

#include "system/system.h"

static qn_status load_constants(const md_system *sys, const md_bond_potential *potential,
                                md_bond_field *field) {
    const int64_t row = QN_MAX(sys->bonds.types + 1, QN_MAX_PACK);
    qn_f64_2d table;
    QN_TRY(qn_view_create(sys->exec, &table, "bond constants", QN_HOST, MD_BOND_COEFF_LIMIT, row));
    for (int type = sys->bonds.types; type >= 1; type--) {
        memcpy(field->alike, potential->coeffs[type].of, sizeof field->alike);
        if (field->style == MD_BOND_FENE)
            md_fene_constants(potential->coeffs[type].of, field->alike);
        for (int n = 0; n < MD_BOND_COEFF_LIMIT; n++) qn_at(table, n, type) = field->alike[n];
    }
    QN_TRY(qn_view_create(sys->exec, &field->by_type, "bond constants", QN_DEVICE,
                          MD_BOND_COEFF_LIMIT, row));
    QN_TRY(qn_view_copy(sys->exec, field->by_type, table));
    qn_view_free(sys->exec, &table);
    return QN_OK;
}

qn_status md_prepare_bonds(const md_system *sys, md_bonds *bonds) {
    const md_bond_potential *potential = &bonds->potential;
    md_bond_field *field = &bonds->field;
    qn_view_free(sys->exec, &field->by_type);
    qn_view_free(sys->exec, &field->trouble);
    *field = (md_bond_field){0};
    bonds->warned = false;
    if (sys->bonds.count == 0) return QN_OK;
    if (potential->style == MD_BOND_NONE) {
        qn_warn(sys->app, "Bonds are defined but no bond style is set, so they have no force");
        return QN_OK;
    }
    for (int type = 1; type <= sys->bonds.types; type++)
        if (!potential->coeffs[type].given)
            return qn_fail(QN_BAD_INPUT, "All bond coeffs are not set; add bond_coeff %d", type);
    field->style = potential->style;
    field->mixed = sys->bonds.types > 1;
    QN_TRY(qn_view_create(sys->exec, &field->trouble, "long bonds", QN_DEVICE, MD_BOND_TROUBLES));
    QN_TRY(qn_view_fill(sys->exec, field->trouble, INT64_MAX));
    return load_constants(sys, potential, field);
}

md_bond_field md_bond_field_of(const md_bonds *bonds, const md_neighbor *lists) {
    md_bond_field field = bonds->field;
    field.slot = lists->partners.slot;
    field.type = lists->sys->bonds.arrays.type;
    field.width = field.style == MD_BOND_NONE ? 0 : lists->partners.bonds;
    return field;
}

qn_status md_add_bond_forces(md_bonds *bonds, const md_neighbor *lists, md_tally *tally) {
    const md_system *sys = lists->sys;
    if (bonds->field.style == MD_BOND_NONE) return QN_OK;
    const md_bond_forces_args args = {.field = md_bond_field_of(bonds, lists),
                                      .atoms = sys->atoms,
                                      .slots = md_slots_with_partners(sys, &lists->partners)};
    const int64_t packs = md_packs(sys->exec, args.slots);
    if (!tally) return qn_launch_with(sys->exec, md_bond_forces, packs, args);
    md_bond_sums sums;
    QN_TRY(qn_reduce_with(sys->exec, md_tally_bonds, packs, &sums, QN_HOST, args));
    sums.tally.bond_energy = sums.tally.energy;
    sums.tally.energy = 0;
    md_tally_join(tally, &sums.tally);
    bonds->ends = (int64_t)sums.ends;
    return QN_OK;
}

qn_status md_tally_each_atoms_bonds(const md_bonds *bonds, const md_neighbor *lists,
                                    qn_f64_2d values) {
    const md_system *sys = lists->sys;
    if (bonds->field.style == MD_BOND_NONE) return QN_OK;
    return qn_launch(sys->exec, md_tally_own_bonds, sys->set.count,
                     .field = md_bond_field_of(bonds, lists), .atoms = sys->atoms,
                     .values = values);
}

qn_status md_require_sound_bonds(const md_system *sys, md_bonds *bonds) {
    if (bonds->field.style != MD_BOND_FENE) return QN_OK;
    int64_t id[MD_BOND_TROUBLES];
    QN_TRY(qn_copy_bytes(sys->exec, id, QN_HOST, bonds->field.trouble.data, QN_DEVICE, sizeof id));
    qn_comm_reduce(sys->comm, QN_OP_MIN, QN_I64, id, MD_BOND_TROUBLES);
    const int64_t step = sys->script->clock.step;
    if (id[MD_BROKEN] != INT64_MAX)
        return qn_fail(QN_CHECK_FAILED,
                       "Bad FENE bond: one of atom %" PRId64
                       " was twice as long as R0 by step %" PRId64
                       "; look for atoms that overlap, or shorten the timestep",
                       id[MD_BROKEN], step);
    if (id[MD_OVERSTRETCHED] == INT64_MAX || bonds->warned) return QN_OK;
    bonds->warned = true;
    qn_warn(sys->app,
            "FENE bond too long: one of atom %" PRId64 " was near R0 or beyond it by step %" PRId64
            ", where its force stops growing",
            id[MD_OVERSTRETCHED], step);
    return QN_OK;
}
#endif
