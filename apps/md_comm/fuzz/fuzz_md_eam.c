/* Any bytes as an EAM file of each kind. */
#include "testing/fuzz.h"

#include "pair/eam_file.h"

static void read_as(qn_status (*reader)(void *, qn_text *), const uint8_t *data, size_t size) {
    qn_text *text = qn_fuzz_text(data, size);
    md_eam_file file = {0};
    if (reader(&file, text) == QN_OK) {
        QN_FUZZ_REQUIRE(file.elements >= 1 && file.cutoff > 0);
        for (int n = 0; n < file.elements; n++) {
            const md_element *element = &file.element[n];
            QN_FUZZ_REQUIRE(element->mass > 0);
            QN_FUZZ_REQUIRE(!isinf(element->embedding[file.rho_points - 1]));
            QN_FUZZ_REQUIRE(!isinf(element->density[0][file.r_points - 1]));
            QN_FUZZ_REQUIRE(!isinf(element->pair[n][file.r_points - 1]));
        }
    }
    md_eam_file_free(&file);
    qn_text_close(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as(md_read_funcfl, data, size);
    read_as(md_read_setfl, data, size);
    read_as(md_read_finnis_sinclair, data, size);
    return 0;
}
