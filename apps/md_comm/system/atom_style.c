#include <string.h>

#include "system/system.h"

const char *md_atom_style_name(md_atom_style style) {
    return style == MD_BONDED ? "bond" : style == MD_SPHERES ? "sphere" : "atomic";
}

qn_status md_add_style_fields(md_system *sys) {
    qn_columns *set = &sys->set;
    const int kept = QN_MIGRATES | QN_STORED, shared = kept | QN_GHOST_ROOM;
    if (sys->style == MD_SPHERES) {
        md_sphere_arrays *spheres = &sys->spheres;
        QN_TRY(qn_columns_add(set, QN_FIELD(&spheres->radius), "radius", 1, shared));
        QN_TRY(qn_columns_add(set, QN_FIELD(&sys->atoms.mass), "mass", 1, shared));
        QN_TRY(qn_columns_add(set, QN_FIELD(&spheres->omega), "omega", 3, shared));
        qn_columns_set_initial(set, &spheres->radius, 0.5);
        qn_columns_set_initial(set, &sys->atoms.mass, md_sphere_volume(0.5));
        return qn_columns_add(set, QN_FIELD(&spheres->torque), "torque", 3,
                              QN_MIRRORED | QN_GHOST_ROOM);
    }
    if (sys->style != MD_BONDED) return QN_OK;
    md_bond_arrays *bonds = &sys->bonds.arrays;
    sys->bonds.labels.of_bonds = true;
    QN_TRY(qn_columns_add(set, QN_FIELD(&bonds->molecule), "molecule", 1, kept));
    QN_TRY(qn_columns_add(set, QN_FIELD(&bonds->partner), "bond_partner", 1, shared));
    return qn_columns_add(set, QN_FIELD(&bonds->type), "bond_type", 1, shared);
}

void md_remove_style_fields(md_system *sys) {
    md_bond_arrays *bonds = &sys->bonds.arrays;
    void *const views[] = {&sys->spheres.radius, &sys->atoms.mass,    &sys->spheres.omega,
                           &sys->spheres.torque, &bonds->molecule,    &bonds->partner,
                           &bonds->type,         &bonds->far_partner, &bonds->far_distance};
    for (int n = 0; n < QN_COUNT_OF(views); n++) qn_columns_remove(&sys->set, views[n]);
    memset(&sys->bonds, 0, sizeof sys->bonds);
}

qn_status md_require_partner_room(md_system *sys, int64_t entries) {
    const double bytes = (double)entries * (double)sys->natoms / sys->app->ranks *
                         (sizeof(int64_t) + sizeof(int32_t));
    return qn_require_memory(sys->app, "storing the atoms' partners", 2 * bytes,
                             2 * bytes); /* on each side, two copies */
}

qn_status md_set_bond_width(md_system *sys, int width) {
    md_forget_far_partners(sys);
    QN_TRY(qn_columns_set_width(&sys->set, &sys->bonds.arrays.partner, width));
    return qn_columns_set_width(&sys->set, &sys->bonds.arrays.type, width);
}

md_bond_row md_bonds_in(const md_system *sys, const void *record) {
    md_bond_row row = {.partner = (int64_t *)((md_bonded_atom *)record + 1),
                       .width = (int)sys->bonds.arrays.partner.extent[1]};
    row.type = (int32_t *)(row.partner + row.width);
    while (row.count < row.width && row.partner[row.count] != 0) row.count++;
    return row;
}

void *md_field_in(const md_system *sys, const void *record, const char *name) {
    const qn_field *field = qn_columns_find(&sys->set, name);
    return field ? (char *)record + field->offset : NULL;
}

double md_record_mass(const md_system *sys, const md_atom *atom) {
    if (sys->style != MD_SPHERES) return sys->mass[atom->type];
    return ((const md_sphere *)atom)->mass;
}
