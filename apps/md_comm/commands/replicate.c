/* Tiling the system. The copies get the IDs that LAMMPS gives. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <quern/route.h>

#include "commands/commands.h"
#include "commands/directory.h"
#include "commands/edit.h"

/* The new atoms are numbered by old atom and then by copy, and each rank makes an even share. */
typedef struct {
    md_box before;
    qn_box tiles;
    int64_t id_step, molecule_step, copies, total;
    int ranks;
    bool periodic_bonds;
} tiling;

/* With bond/periodic a bond joins the nearest images, whatever the flags say. While the old atoms
 * are copied, each of their bonds' types has above it the faces that the bond crosses: two bits for
 * each axis, for the upper and the lower one. */
enum { TYPE_BITS = 16, PLACE_BITS = 20, PLACES = 1 << PLACE_BITS };

/* A rough position that fits in one number, and is never 0. */
static int64_t place_of(const md_box *box, const md_atom *atom) {
    int64_t place = 1;
    for (int axis = 2; axis >= 0; axis--) {
        const double scaled =
            box->periodic[axis] ? (atom->x[axis] - box->lo[axis]) / box->length[axis] : 0;
        place = place * PLACES + (int64_t)fmin(fmax(scaled * PLACES, 0), PLACES - 1);
    }
    return place;
}

static int faces_between(int64_t own, int64_t partner) {
    int faces = 0;
    for (int axis = 0; axis < 3; axis++, own /= PLACES, partner /= PLACES) {
        const int64_t ahead = partner % PLACES - own % PLACES;
        faces |= ((ahead < -PLACES / 2) | (ahead > PLACES / 2) << 1) << 2 * axis;
    }
    return faces;
}

static qn_status mark_crossings(md_system *sys, const md_box *box, qn_records atoms) {
    const int64_t count = atoms.extent[0], width = sys->bonds.arrays.partner.extent[1];
    qn_i64_1d ids, places, partners;
    QN_TRY(md_copy_ids(sys, atoms, &ids));
    QN_TRY(qn_view_create(sys->exec, &places, "places", QN_HOST, count));
    QN_TRY(qn_view_create(sys->exec, &partners, "partners' places", QN_HOST, count * width));
    for (int64_t n = 0; n < count; n++) {
        md_atom *atom = md_atom_at(atoms, n);
        md_remap(box, atom->x, atom->image);
        memset(atom->image, 0, sizeof atom->image);
        places.data[n] = place_of(box, atom);
        memcpy(&partners.data[n * width], md_bonds_in(sys, atom).partner,
               (size_t)width * sizeof(int64_t));
    }
    QN_TRY(md_look_up(sys, ids, places, partners));
    for (int64_t n = 0; n < count; n++) {
        const md_bond_row row = md_bonds_in(sys, qn_record(atoms, n));
        for (int k = 0; k < row.count; k++)
            row.type[k] |= faces_between(places.data[n], partners.data[n * width + k]) << TYPE_BITS;
    }
    qn_view_free(sys->exec, &ids);
    qn_view_free(sys->exec, &places);
    qn_view_free(sys->exec, &partners);
    return QN_OK;
}

static int64_t copy_beyond(const tiling *plan, int64_t copy, int faces) {
    if (faces == 0) return copy;
    int64_t tile[3], beyond = 0;
    qn_box_cell(plan->tiles, copy, tile);
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t tiles = plan->tiles.hi[axis];
        const int step = (faces >> 2 * axis & 1) - (faces >> (2 * axis + 1) & 1);
        beyond = beyond * tiles + (tile[axis] + tiles + step) % tiles;
    }
    return beyond;
}

/* An old atom on its way to the ranks that copy it: its number among all, and then its record. */
static int64_t *original_at(const qn_parcels *originals, int64_t n) {
    return (int64_t *)((char *)originals->items + n * originals->item_bytes);
}

/* The inverse of qn_even_share. */
static int64_t maker_of(const tiling *plan, int64_t number) {
    const int64_t length = plan->total / plan->ranks, longer = plan->total % plan->ranks;
    return number < longer * (length + 1) ? number / (length + 1) : (number - longer) / length;
}

static qn_span makers_of(const void *context, const void *original) {
    const tiling *plan = context;
    const int64_t first = *(const int64_t *)original * plan->copies;
    return (qn_span){maker_of(plan, first), maker_of(plan, first + plan->copies - 1) + 1};
}

static int compare_numbers(const void *a, const void *b) {
    const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

/* Gives this rank the old atoms that it copies, in order. The caller frees them. */
static qn_status fetch_originals(md_system *sys, const tiling *plan, qn_parcels *originals) {
    qn_records own;
    QN_TRY(md_mirror_atoms(sys, &own));
    if (plan->periodic_bonds) QN_TRY(mark_crossings(sys, &plan->before, own));
    const int64_t before = qn_comm_offset(sys->comm, own.extent[0], NULL);
    *originals = (qn_parcels){NULL, own.extent[0], (int64_t)sizeof before + own.extent[1]};
    const qn_status status = qn_calloc("atoms to replicate", originals->count,
                                       (size_t)originals->item_bytes, &originals->items);
    for (int64_t n = 0; status == QN_OK && n < originals->count; n++) {
        *original_at(originals, n) = before + n;
        memcpy(original_at(originals, n) + 1, qn_record(own, n), (size_t)own.extent[1]);
    }
    qn_view_free(sys->exec, &own);
    if (status != QN_OK || plan->ranks == 1) return status;
    QN_TRY(qn_comm_scatter(sys->comm, originals));
    QN_TRY(qn_comm_route(sys->comm, originals, makers_of, plan));
    qsort(originals->items, (size_t)originals->count, (size_t)originals->item_bytes,
          compare_numbers);
    return QN_OK;
}

/* Copies are numbered with x fastest. An atom is unwrapped in the old box and wrapped in the new.
 */
static bool move_to_tile(const tiling *plan, const md_box *after, int64_t copy, md_atom *atom) {
    int64_t tile[3];
    qn_box_cell(plan->tiles, copy, tile);
    atom->id += copy * plan->id_step;
    for (int axis = 0; axis < 3; axis++) {
        atom->x[axis] += atom->image[axis] * plan->before.length[axis];
        atom->x[axis] += (double)tile[axis] * plan->before.length[axis];
        atom->image[axis] = 0;
    }
    return md_remap(after, atom->x, atom->image);
}

/* Atoms are unwrapped before they are copied, so only a marked bond leaves its copy. */
static void renumber_bonds(const md_system *sys, const tiling *plan, int64_t copy,
                           md_bonded_atom *atom) {
    const md_bond_row row = md_bonds_in(sys, atom);
    for (int n = 0; n < row.count; n++) {
        row.partner[n] += copy_beyond(plan, copy, row.type[n] >> TYPE_BITS) * plan->id_step;
        row.type[n] &= (1 << TYPE_BITS) - 1;
    }
    if (atom->molecule > 0) atom->molecule += copy * plan->molecule_step;
}

/* One rank goes copy by copy, which leaves neighbours close in memory for the first sort. */
static bool make_atom(const md_system *sys, const tiling *plan, const qn_parcels *originals,
                      int64_t number, md_atom *atom) {
    const bool by_copy = plan->ranks == 1;
    const int64_t old = by_copy ? number % originals->count : number / plan->copies;
    const int64_t copy = by_copy ? number / originals->count : number % plan->copies;
    memcpy(atom, original_at(originals, old - *original_at(originals, 0)) + 1,
           (size_t)sys->set.record_bytes);
    if (sys->style == MD_BONDED) renumber_bonds(sys, plan, copy, (md_bonded_atom *)atom);
    return move_to_tile(plan, &sys->box, copy, atom);
}

static qn_status add_copies(md_system *sys, const tiling *plan, const qn_parcels *originals,
                            qn_records piece) {
    const qn_span mine = qn_even_share(plan->total, sys->app->rank, plan->ranks);
    md_clear_atoms(sys);
    QN_TRY(qn_columns_reserve(&sys->set, mine.end - mine.begin, 0));
    for (int64_t done = 0; done < qn_ceil_div(plan->total, plan->ranks); done += MD_PIECE) {
        const int64_t first = mine.begin + done, count = QN_MIN(mine.end - first, MD_PIECE);
        bool near = true;
        for (int64_t n = 0; n < count; n++)
            near &= make_atom(sys, plan, originals, first + n, md_atom_at(piece, n));
        if (qn_comm_any(sys->comm, !near))
            return qn_fail(QN_BAD_INPUT, "an atom's image flags are too large to replicate it");
        QN_TRY(md_add_atoms_to_owners(sys, piece.data, count, piece.extent[1]));
    }
    return QN_OK;
}

static qn_status tile(md_system *sys, tiling *plan) {
    plan->ranks = sys->app->ranks;
    plan->copies = qn_box_volume(plan->tiles);
    plan->total = plan->copies * sys->natoms;
    qn_records piece;
    QN_TRY(qn_view_create(sys->exec, &piece, "new atoms", QN_HOST | QN_UNINITIALIZED, MD_PIECE,
                          sys->set.record_bytes));
    qn_parcels originals = {0};
    qn_status status = fetch_originals(sys, plan, &originals);
    if (status == QN_OK) status = add_copies(sys, plan, &originals, piece);
    free(originals.items);
    qn_view_free(sys->exec, &piece);
    return status;
}

static qn_status find_largest_molecule(md_system *sys, int64_t *largest) {
    qn_i64_1d molecules;
    QN_TRY(qn_view_mirror_copy(sys->exec, &molecules,
                               qn_view_range(sys->bonds.arrays.molecule, 0, sys->set.count),
                               QN_HOST));
    int64_t own = 0;
    for (int64_t i = 0; i < molecules.extent[0]; i++) own = QN_MAX(own, molecules.data[i]);
    qn_view_free(sys->exec, &molecules);
    *largest = qn_comm_reduce_i64(sys->comm, QN_OP_MAX, own);
    return QN_OK;
}

/* Group masks, and the history of contacts between grains, are right in every copy. */
static qn_status require_copyable_fields(const md_state *md) {
    static const char contact[] = "contact_";
    for (const qn_field *field = md->sys.set.fields; field != NULL; field = field->next)
        if (field->flags & QN_OPTIONAL && field->block != md->script.groups.mask.data &&
            strncmp(field->name, contact, strlen(contact)) != 0)
            return qn_fail(QN_BAD_INPUT,
                           "atoms cannot be replicated while a fix or compute keeps `%s` for "
                           "each; put replicate first",
                           field->name);
    return QN_OK;
}

qn_status md_replicate_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    tiling plan = {.before = md->sys.box, .tiles = qn_box_of_size(0, 0, 0)};
    double copies = 1, hi[3];
    for (int axis = 0; axis < 3; axis++) {
        plan.tiles.hi[axis] = qn_arg_int(args, "number of copies", 1, 1000000);
        copies *= (double)plan.tiles.hi[axis];
        hi[axis] = md->sys.box.lo[axis] + (double)plan.tiles.hi[axis] * md->sys.box.length[axis];
    }
    while (qn_args_left(args))
        plan.periodic_bonds |= qn_arg_choice(args, "keyword", "bbox|bond/periodic") == 1;
    QN_TRY(qn_args_end(args));
    md_system *sys = &md->sys;
    if (plan.periodic_bonds && sys->style != MD_BONDED)
        return qn_fail(QN_BAD_INPUT, "bond/periodic needs `atom_style bond`");
    if (sys->box.dimension == 2 && plan.tiles.hi[2] > 1)
        return qn_fail(QN_BAD_INPUT, "in two dimensions there can be only 1 copy along z");
    QN_TRY(require_copyable_fields(md));
    md_forget_far_partners(sys);
    QN_TRY(md_require_room(sys, copies * (double)sys->natoms));
    QN_TRY(md_largest_id(sys, &plan.id_step));
    if (sys->style == MD_BONDED) QN_TRY(find_largest_molecule(sys, &plan.molecule_step));
    QN_TRY(md_require_ids(copies * (double)QN_MAX(plan.id_step, plan.molecule_step)));
    for (int axis = 0; axis < 3; axis++)
        if (plan.tiles.hi[axis] > 1 && !sys->box.periodic[axis])
            qn_warn(sys->app, "Replicating along %c, which is not periodic", "xyz"[axis]);
    QN_TRY(md_set_box(sys, sys->types, plan.before.lo, hi));
    QN_TRY(tile(sys, &plan));
    sys->bonds.count *= plan.copies;
    qn_print(sys->app, "  %" PRId64 " atoms\n", sys->natoms);
    if (sys->bonds.count > 0) qn_print(sys->app, "  %" PRId64 " bonds\n", sys->bonds.count);
    return QN_OK;
}
