/* Any bytes as a miniMD input file. */
#include "testing/fuzz.h"

#include "io/minimd_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    qn_text *text = qn_fuzz_text(data, size);
    md_minimd_file file = {0};
    if (md_parse_minimd(&file, text) == QN_OK)
        QN_FUZZ_REQUIRE(file.cells[2] > 0 && file.density > 0 && file.rebuild_every > 0);
    qn_text_close(text);
    return 0;
}
