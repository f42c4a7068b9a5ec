/* The tuned GPU engine. Where the lists could not use tiles, the engine of atoms stands in. */
#include "pair/pair.h"
#include "pair/tile_forces.h"

typedef qn_status tile_pass(qn_exec *exec, const md_tile_force_args *args, bool tallied);

static qn_status launch_part(tile_pass *pass, qn_exec *exec, md_tile_force_args args, bool tallied,
                             qn_span part) {
    args.tiles.part = part;
    return part.begin < part.end ? pass(exec, &args, tallied) : QN_OK;
}

/* Without a way to move the atoms, it stores the forces. Interior tiles go first, while the
 * ghosts' positions, and then their slopes, travel. */
static qn_status launch(md_pair *pair, const md_verlet *verlet, bool tallied) {
    qn_exec *exec = pair->sys->exec;
    md_tile_force_args args = {
        .tiles = md_tile_arguments(pair->lists),
        .field = pair->field,
        .next_x = pair->next_x,
        .tallies = pair->tallies,
        .spacing = pow(pair->lists->ghosts->cells.density, -1.0 / pair->sys->box.dimension)};
    args.tiles.values = pair->slope;
    if (verlet) args.verlet = *verlet;
    md_ghosts *ghosts = pair->lists->ghosts;
    const bool eam = pair->field.style == MD_STYLE_EAM;
    const md_tile_list *list = &pair->lists->tiles;
    const qn_span early = list->apart ? list->interior : (qn_span){0};
    const qn_span late = list->apart ? list->border : list->interior;

    tile_pass *first_pass = eam ? md_launch_tile_embedding : md_launch_tile_forces;
    QN_TRY(launch_part(first_pass, exec, args, tallied, early));
    QN_TRY(md_await_positions(ghosts));
    QN_TRY(launch_part(first_pass, exec, args, tallied, late));
    if (!eam) return QN_OK;

    QN_TRY(qn_halo_forward_begin(ghosts->halo, pair->slope));
    QN_TRY(launch_part(md_launch_tile_forces, exec, args, tallied, early));
    QN_TRY(qn_halo_forward_end(ghosts->halo));
    return launch_part(md_launch_tile_forces, exec, args, tallied, late);
}

static qn_status forces(md_pair *pair, md_tally *tally) {
    const md_tile_list *list = &pair->lists->tiles;
    if (!list->in_use) return md_atom_engine.forces(pair, tally);
    const int64_t count = list->staged.extent[0] * (pair->field.style == MD_STYLE_EAM ? 2 : 1);
    QN_TRY(qn_view_reserve(pair->sys->exec, &pair->tallies, count));

    /* Not every cut makes a tile. */
    for (int64_t n = 0; n < count && tally; n++) md_tally_init(&pair->tallies.data[n]);
    QN_TRY(launch(pair, NULL, tally != NULL));
    if (tally == NULL) return QN_OK;
    QN_TRY(qn_fence(pair->sys->exec));
    md_tally_init(tally);
    for (int64_t n = 0; n < count; n++) md_tally_join(tally, &pair->tallies.data[n]);
    md_lap(pair->sys, MD_PAIR);
    return QN_OK;
}

static qn_status advance(md_pair *pair, const md_verlet *verlet) {
    if (!pair->lists->tiles.in_use) return md_atom_engine.advance(pair, verlet);
    QN_TRY(md_borrow_next_positions(pair));
    QN_TRY(launch(pair, verlet, false));
    md_take_next_positions(pair);
    return QN_OK;
}

const md_engine md_tile_engine = {.form = &md_tile_form, .forces = forces, .advance = advance};
