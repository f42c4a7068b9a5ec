#include "io/arrays.h"

#include <string.h>

#include "md.h"

qn_status md_arrays_create(md_state *md, int64_t count, md_arrays *arrays) {
    void *block;
    QN_TRY(
        qn_alloc(md->exec, "atoms for a file", QN_HOST, count * (int64_t)sizeof(md_atom), &block));
    arrays->count = count;
    arrays->id = block;
    arrays->x = (double *)(arrays->id + count);
    arrays->v = arrays->x + 3 * count;
    arrays->image = (int32_t *)(arrays->v + 3 * count);
    arrays->type = arrays->image + 3 * count;
    return QN_OK;
}

qn_status md_arrays_of_atoms(md_state *md, md_arrays *arrays) {
    md_atom_1d atoms;
    QN_TRY(md_atoms_read_all(md, &atoms));
    QN_TRY(md_arrays_create(md, atoms.extent[0], arrays));
    for (int64_t n = 0; n < arrays->count; n++) {
        const md_atom *atom = &atoms.data[n];
        arrays->id[n] = atom->id;
        arrays->type[n] = atom->type;
        memcpy(arrays->x + 3 * n, atom->x, sizeof atom->x);
        memcpy(arrays->v + 3 * n, atom->v, sizeof atom->v);
        memcpy(arrays->image + 3 * n, atom->image, sizeof atom->image);
    }
    qn_view_free(md->exec, &atoms);
    return QN_OK;
}

void md_arrays_free(md_state *md, md_arrays *arrays) {
    qn_free(md->exec, arrays->id);
}

md_atom md_atom_at(const md_arrays *arrays, int64_t n) {
    md_atom atom = {.id = arrays->id[n], .type = arrays->type[n]};
    memcpy(atom.x, arrays->x + 3 * n, sizeof atom.x);
    memcpy(atom.v, arrays->v + 3 * n, sizeof atom.v);
    memcpy(atom.image, arrays->image + 3 * n, sizeof atom.image);
    return atom;
}
