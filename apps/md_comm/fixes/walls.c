#include "fixes/walls.h"

bool md_arg_wall(const md_system *sys, qn_args *args, md_walls *walls) {
    int face = 0;
    while (face < 6 && !qn_arg_is(args, qn_face_name(face))) face++;
    if (face == 6) return false;
    for (int n = 0; n < walls->count; n++)
        if (walls->face[n] == face) qn_args_fail(args, "%s has two walls", qn_face_name(face));
    if (face / 2 >= sys->box.dimension)
        qn_args_fail(args, "there can be no wall at %s in two dimensions", qn_face_name(face));
    if (qn_args_status(args) != QN_OK) return false;

    const int n = walls->count++;
    const bool edge = qn_arg_is(args, "EDGE");
    walls->face[n] = face;
    walls->unit[n] = edge ? 0 : sys->script->lattice_spacing[face / 2];
    if (edge)
        walls->position[n].value = (face % 2 ? sys->box.hi : sys->box.lo)[face / 2];
    else
        walls->position[n] = md_arg_number(args, "wall's position", 1);
    return true;
}

void md_arg_wall_keywords(const md_system *sys, qn_args *args, bool push, md_walls *walls) {
    bool on_lattice = true, may_be_periodic = false;
    if (walls->count == 0) qn_args_fail(args, "a wall must follow: one of xlo, xhi, ... zhi");
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "units"))
            on_lattice = qn_arg_choice(args, "units", "lattice|box") == 0;
        else if (push && qn_arg_is(args, "pbc"))
            may_be_periodic = qn_arg_yes_no(args, "pbc");
        else
            qn_arg_unknown(args, "keyword");
    }
    for (int n = 0; n < walls->count; n++) {
        if (!on_lattice || walls->unit[n] == 0) walls->unit[n] = 1;
        if (sys->box.periodic[walls->face[n] / 2] && !may_be_periodic)
            qn_args_fail(args, "the box is periodic at %s, so it can have no wall; set `boundary`",
                         qn_face_name(walls->face[n]));
    }
}

qn_status md_walls_now(const qn_context *context, const md_walls *walls, md_wall now[6]) {
    for (int n = 0; n < walls->count; n++) {
        now[n] = (md_wall){.axis = walls->face[n] / 2, .inwards = walls->face[n] % 2 ? -1 : 1};
        QN_TRY(md_number_now(context, &walls->position[n], &now[n].position));
        now[n].position *= walls->unit[n];
    }
    return QN_OK;
}
