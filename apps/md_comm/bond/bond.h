/* The forces of bonds. Each atom sums those of its own, so a bond is found twice and nothing is
 * scattered. */
#ifndef MD_BOND_BOND_H
#define MD_BOND_BOND_H

#include "bond/fene.h"
#include "bond/harmonic.h"
#include "bond/potential.h"
#include "neighbor/neighbor.h"

/* The lowest IDs among the atoms whose FENE bond has been too long in this run, and broken. */
enum { MD_OVERSTRETCHED, MD_BROKEN, MD_BOND_TROUBLES };

/* The bonds as kernels see them. */
typedef struct {
    md_bond_style style; /* none if there are no bonds */
    bool mixed;          /* else all bonds have type 1, and ghosts carry no types */
    double alike[MD_BOND_COEFF_LIMIT];
    qn_f64_2d by_type; /* (constant, type), in rows of at least 8 */
    qn_i64_1d trouble;
    qn_i32_2d slot, type; /* (slot, bond), as of the latest build */
    int width;
} md_bond_field;

typedef struct {
    md_bond_potential potential;
    md_bond_field field; /* of a run */
    int64_t ends;        /* of the bonds in this rank's latest tally */
    bool warned;         /* of a bond that is too long, in this run */
} md_bonds;

QN_KERNEL_INLINE md_pair_terms md_bond_at(md_bond_style style, const qn_pack *c, qn_pack r2,
                                          qn_mask live, bool tallied) {
    return style == MD_BOND_FENE ? md_fene(c, r2, live, tallied) : md_harmonic(c, r2, live);
}

QN_KERNEL_INLINE void md_note_long_bonds(const md_bond_field *field, const md_atom_arrays *atoms,
                                         md_slots slots, qn_pack slack, qn_mask live) {
    const unsigned lanes =
        qn_mask_bits(qn_pack_less_masked(live, slack, qn_pack_of(MD_FENE_LEAST_SLACK)));
    for (int lane = 0; lanes != 0 && lane < slots.count; lane++) {
        const int which =
            qn_pack_lane(slack, lane) > MD_FENE_BROKEN_SLACK ? MD_OVERSTRETCHED : MD_BROKEN;
        if (lanes >> lane & 1)
            qn_atomic_min(&qn_at(field->trouble, which), qn_at(atoms->id, slots.first + lane));
    }
}

/* Gives `f` plus the forces of the bonds on atoms that are at x. With `sums`, it adds each bond's
 * whole energy and virial to them, and counts it in *ends. */
QN_KERNEL_INLINE md_vectors md_add_bonds(const md_bond_field *field, const md_atom_arrays *atoms,
                                         md_slots slots, md_vectors x, md_vectors f,
                                         md_lane_tally *sums, double *ends) {
    qn_pack own;
    QN_EACH_LANE(lane) qn_pack_lane(own, lane) = (double)(slots.first + lane);
    for (int bond = 0; bond < field->width; bond++) {
        const qn_pack_index j = md_load_indices(&qn_at(field->slot, slots.first, bond), slots);
        const qn_pack apart = qn_pack_of_index(j) - own;
        const qn_mask live = QN_PACK == 1 ? qn_mask_of_bits(qn_pack_lane(j, 0) != slots.first)
                                          : qn_pack_less_masked(qn_pack_first(slots.count),
                                                                qn_pack_of(0), apart * apart);
        if (qn_mask_bits(live) == 0) continue;
        const md_vectors d = {qn_pack_keep(live, x.x - qn_pack_gather(&qn_at(atoms->x, 0, 0), j)),
                              qn_pack_keep(live, x.y - qn_pack_gather(&qn_at(atoms->x, 0, 1), j)),
                              qn_pack_keep(live, x.z - qn_pack_gather(&qn_at(atoms->x, 0, 2), j))};
        qn_pack c[MD_BOND_COEFF_LIMIT];
        QN_UNROLL(4)
        for (int n = 0; n < MD_BOND_COEFF_LIMIT; n++) c[n] = qn_pack_of(field->alike[n]);
        if (field->mixed) {
            qn_pack_index type = md_load_indices(&qn_at(field->type, slots.first, bond), slots);
            QN_EACH_LANE(lane) qn_pack_lane(type, lane) *= (int)(qn_mask_bits(live) >> lane & 1);
            QN_UNROLL(4)
            for (int n = 0; n < MD_BOND_COEFF_LIMIT; n++)
                c[n] = qn_pack_gather_row(&qn_at(field->by_type, n, 0), field->by_type.extent[1],
                                          type);
        }
        const qn_pack r2 = md_square(d);
        const md_pair_terms terms = md_bond_at(field->style, c, r2, live, sums != NULL);
        if (field->style == MD_BOND_FENE)
            md_note_long_bonds(field, atoms, slots, md_fene_slack(c, r2), live);
        f = md_add_scaled(f, terms.fpair, d);
        if (sums) md_tally_pairs(sums, terms, d);
        if (sums) *ends += qn_pack_sum(qn_pack_keep(live, qn_pack_of(1)));
    }
    return f;
}

#if QN_PASS_HOST
/* Local. Makes the field of a run, or names what the deck has not set. */
qn_status md_prepare_bonds(const md_system *sys, md_bonds *bonds);

/* Local. The field for a kernel that is launched now. */
md_bond_field md_bond_field_of(const md_bonds *bonds, const md_neighbor *lists);

/* Local. Adds the bonds' forces to the atoms', and with half lists to the ghosts' too; and adds to
 * the tally, unless NULL. */
qn_status md_add_bond_forces(md_bonds *bonds, const md_neighbor *lists, md_tally *tally);

/* Local. As md_tally_each_atom. */
qn_status md_tally_each_atoms_bonds(const md_bonds *bonds, const md_neighbor *lists,
                                    qn_f64_2d values);

/* Warns of a FENE bond that has been too long, and fails if one has broken. */
qn_status md_require_sound_bonds(const md_system *sys, md_bonds *bonds);
#endif

#endif
