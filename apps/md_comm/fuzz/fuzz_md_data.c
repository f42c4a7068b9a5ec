/* Any bytes as a LAMMPS data file, of each atom style. */
#include "testing/fuzz.h"

#include "io/data_parser.h"

static void check(const md_data *file) {
    QN_FUZZ_REQUIRE(file->atoms.count == file->total && file->bonds.count == 2 * file->total_bonds);
    for (int64_t n = 0, last_id = 0; n < file->atoms.count; n++) {
        const md_atom *atom = md_data_row(&file->atoms, n);
        QN_FUZZ_REQUIRE(atom->type >= 1 && atom->type <= file->types && atom->id > last_id);
        QN_FUZZ_REQUIRE(isfinite(atom->x[0]) && isfinite(atom->v[2]));
        QN_FUZZ_REQUIRE(file->atom_style != MD_SPHERES ||
                        isnormal(((const md_sphere *)atom)->mass));
        last_id = atom->id;
    }
    for (int64_t n = 0; n < file->bonds.count; n++) {
        const md_link *end = md_data_row(&file->bonds, n);
        QN_FUZZ_REQUIRE(end->id != end->partner && end->value >= 1 &&
                        end->value <= file->bond_types);
    }
    for (int64_t n = 0; n < file->pairs.count; n++) {
        const md_data_pair *pair = md_data_row(&file->pairs, n);
        QN_FUZZ_REQUIRE(pair->i >= 1 && pair->j <= file->types);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (md_atom_style style = MD_ATOMIC; style <= MD_SPHERES; style++) {
        qn_text *text = qn_fuzz_text(data, size);
        md_data file = {.style = md_pairwise_style_of(MD_STYLE_lj_cut),
                        .bond_style = MD_BOND_FENE,
                        .atom_style = style};
        int64_t order;
        if (md_parse_data(&file, text) == QN_OK &&
            md_join_velocities(&file, "fuzz", &order) == QN_OK)
            check(&file);
        md_data_free(&file);
        qn_text_close(text);
    }
    return 0;
}
