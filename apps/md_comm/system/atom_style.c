#include "system/system.h"

qn_status md_add_style_fields(md_system *sys, int bonds_an_atom) {
    qn_columns *set = &sys->set;
    const int kept = QN_MIGRATES | QN_STORED, shared = kept | QN_GHOST_ROOM;
    if (sys->style == MD_SPHERES) {
        md_sphere_arrays *spheres = &sys->spheres;
        QN_TRY(qn_columns_add(set, QN_FIELD(&spheres->radius), "radius", 1, shared));
        QN_TRY(qn_columns_add(set, QN_FIELD(&sys->atoms.mass), "mass", 1, shared));
        QN_TRY(qn_columns_add(set, QN_FIELD(&spheres->omega), "omega", 3, shared));
        return qn_columns_add(set, QN_FIELD(&spheres->torque), "torque", 3,
                              QN_MIRRORED | QN_GHOST_ROOM);
    }
    if (sys->style != MD_BONDED) return QN_OK;
    md_bond_arrays *bonds = &sys->bonds.arrays;
    const int width = QN_MAX(bonds_an_atom, 1);
    QN_TRY(qn_columns_add(set, QN_FIELD(&bonds->molecule), "molecule", 1, kept));
    QN_TRY(qn_columns_add(set, QN_FIELD(&bonds->partner), "bond_partner", width, shared));
    return qn_columns_add(set, QN_FIELD(&bonds->type), "bond_type", width, shared);
}

void md_remove_style_fields(md_system *sys) {
    md_bond_arrays *bonds = &sys->bonds.arrays;
    void *const views[] = {&sys->spheres.radius, &sys->atoms.mass,    &sys->spheres.omega,
                           &sys->spheres.torque, &bonds->molecule,    &bonds->partner,
                           &bonds->type,         &bonds->far_partner, &bonds->far_distance};
    for (int n = 0; n < QN_COUNT_OF(views); n++) qn_columns_remove(&sys->set, views[n]);
    sys->bonds.types = 0;
    sys->bonds.count = 0;
}

void *md_field_in(const md_system *sys, const void *record, const char *name) {
    const qn_field *field = qn_columns_find(&sys->set, name);
    return field ? (char *)record + field->offset : NULL;
}

double md_record_mass(const md_system *sys, const md_atom *atom) {
    if (sys->style != MD_SPHERES) return sys->mass[atom->type];
    return *(const double *)md_field_in(sys, atom, "mass");
}
