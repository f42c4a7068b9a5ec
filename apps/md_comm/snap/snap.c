/* pair_style snap, as the deck describes it. */
#include "snap/snap.h"

#include <stdlib.h>
#include <string.h>

#include "pair/pair.h"

static qn_status settings(md_pair *pair, QN_UNUSED qn_args *args) {
    md_snap *snap;
    QN_TRY(qn_calloc("pair_style", 1, sizeof *snap, &snap));
    pair->potential.state = snap;
    QN_TRY(qn_view_create(pair->sys->exec, &snap->virial, "SNAP virial", QN_UNINITIALIZED, 0, 3));
    return qn_view_create(pair->sys->exec, &snap->reactions, "SNAP reactions", QN_DEVICE, 0, 3);
}

static void destroy(md_pair *pair) {
    md_snap *snap = pair->potential.state;
    qn_exec *exec = pair->sys->exec;
    if (snap == NULL) return;
    md_snap_files_free(&snap->files);
    md_snap_tables_free(exec, &snap->tables);
    md_snap_atoms_free(exec, &snap->atoms);
    qn_view_free(exec, &snap->reactions);
    qn_view_free(exec, &snap->virial);
    free(snap);
}

static qn_status read_file(md_pair *pair, const char *name,
                           qn_status (*reader)(void *, qn_text *)) {
    md_snap *snap = pair->potential.state;
    char path[QN_PATH_LIMIT], units[QN_NAME_LIMIT];
    QN_TRY(md_find_potential_file(pair, name, path));
    QN_TRY(qn_deck_read(pair->sys->app->deck, path, md_read_units, units));
    if (units[0] != '\0' && strcmp(units, pair->sys->units.name) != 0)
        return md_fail_units(pair, name, units);
    return qn_deck_read(pair->sys->app->deck, path, reader, &snap->files);
}

static qn_status coeff(md_pair *pair, qn_span first, qn_span second, qn_args *args) {
    md_snap_files *files = &((md_snap *)pair->potential.state)->files;
    const char *coeffs = qn_arg_word(args, "coefficient file");
    const char *parameters = qn_arg_word(args, "parameter file");
    QN_TRY(md_require_elements(pair, first, second, args, "COEFFICIENTS PARAMETERS"));
    md_snap_files_free(files);
    QN_TRY(read_file(pair, coeffs, md_read_snap_coeffs));
    QN_TRY(read_file(pair, parameters, md_read_snap_parameters));
    const char *names[MD_ELEMENT_LIMIT];
    for (int n = 0; n < files->elements; n++) names[n] = files->element[n].name;
    for (int type = 1; type <= pair->sys->types; type++) {
        const int element = md_arg_element(pair, args, names, files->elements);
        pair->potential.source[type].file = element >= 0;
        pair->potential.source[type].element = element;
    }
    return QN_OK;
}

/* Going by the mean density. A listed pair bears the work of the atoms and of their near pairs. */
static qn_status estimate_work(md_pair *pair, md_snap *snap, double range) {
    const md_system *sys = pair->sys;
    const double per_ball = 4.19 * (double)sys->natoms / md_box_volume(&sys->box);
    const double near = per_ball * pow(pair->field.cutoff, 3);
    const double pairs = fmax(per_ball * pow(range, 3) / 2, 1);
    pair->flops_a_pair = (snap->tables.flops + 22 * near * snap->tables.moments) / pairs;
    const double bytes_an_atom =
        40 * near + 100 + 16 * snap->files.parameters.quadratic * snap->tables.components;
    return qn_require_memory(sys->app, "storing SNAP's gradients",
                             bytes_an_atom * (double)sys->natoms / sys->app->ranks, 0);
}

static qn_status prepare(md_pair *pair, md_list_request *request) {
    md_snap *snap = pair->potential.state;
    const md_system *sys = pair->sys;
    if (snap->files.elements == 0) return md_fail_unset(1, 1);
    for (int type = 1; type <= sys->types; type++) {
        const int element = snap->element_of[type] = pair->potential.source[type].element + 1;
        const double radius = element > 0 ? snap->files.element[element - 1].radius : 0;
        pair->field.cutoff = fmax(pair->field.cutoff, 2 * radius * snap->files.parameters.rcutfac);
    }
    md_snap_atoms_free(sys->exec, &snap->atoms);
    md_snap_tables_free(sys->exec, &snap->tables);
    QN_TRY(qn_comm_agree(sys->comm, md_make_snap_tables(sys->exec, &snap->files, snap->element_of,
                                                        sys->types, &snap->tables)));
    pair->engine = &md_snap_engine;
    pair->special = MD_KEEPS_WHOLE | MD_NEEDS_ALL;
    pair->field.well_depth = md_electronvolt(pair);
    md_request_cutoff(pair, request);
    request->reads_types = true;
    return estimate_work(pair, snap, sqrt(request->list2));
}

const md_model md_snap_model = {.short_name = "snap",
                                .settings = settings,
                                .coeff = coeff,
                                .destroy = destroy,
                                .prepare = prepare,
                                .direct_force = md_snap_direct_force,
                                .tally_each_atom = md_snap_tally_each_atom};
