/* Any bytes as a LAMMPS data file. */
#include "testing/fuzz.h"

#include "io/data_parser.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    qn_text *text = qn_fuzz_text(data, size);
    md_data file = {.style = md_pairwise_style_of(MD_STYLE_lj_cut)};
    int64_t order;
    int most_bonds;
    if (md_parse_data(&file, text) == QN_OK &&
        md_join_rows(&file, "fuzz", &most_bonds, &order) == QN_OK) {
        QN_FUZZ_REQUIRE(file.atoms.count == file.total);
        for (int64_t n = 0; n < file.atoms.count; n++) {
            const md_atom *atom = (const md_atom *)file.atoms.items + n;
            QN_FUZZ_REQUIRE(atom->type >= 1 && atom->type <= file.types);
            QN_FUZZ_REQUIRE(n == 0 || atom->id > atom[-1].id);
            QN_FUZZ_REQUIRE(isfinite(atom->x[0]) && isfinite(atom->v[2]));
        }
        for (int64_t n = 0; n < file.pair_count; n++)
            QN_FUZZ_REQUIRE(file.pairs[n].i >= 1 && file.pairs[n].j <= file.types);
    }
    md_data_free(&file);
    qn_text_close(text);
    return 0;
}
