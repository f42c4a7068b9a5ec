/* Any bytes as SNAP's two files, which the first @ parts. */
#include "testing/fuzz.h"

#include <math.h>
#include <string.h>

#include "snap/snap_file.h"

static bool reads(qn_status (*reader)(void *, qn_text *), void *into, const uint8_t *data,
                  size_t size) {
    qn_text *text = qn_fuzz_text(data, size);
    const bool read = reader(into, text) == QN_OK;
    qn_text_close(text);
    return read;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *mark = size > 0 ? memchr(data, '@', size) : NULL;
    const size_t first = mark ? (size_t)(mark - data) : size, second = first + (mark != NULL);
    md_snap_files files = {0};
    char units[QN_NAME_LIMIT];
    if (reads(md_read_units, units, data, size)) QN_FUZZ_REQUIRE(strlen(units) < sizeof units);
    if (reads(md_read_snap_coeffs, &files, data, first) &&
        reads(md_read_snap_parameters, &files, data + second, size - second)) {
        const md_snap_parameters *with = &files.parameters;
        QN_FUZZ_REQUIRE(with->twojmax >= 0 && with->twojmax <= MD_TWOJMAX_LIMIT);
        for (int n = 0; n < files.elements; n++) {
            QN_FUZZ_REQUIRE(2 * files.element[n].radius * with->rcutfac > with->rmin0);
            QN_FUZZ_REQUIRE(isfinite(files.element[n].coeffs[files.coeffs - 1]));
        }
    }
    md_snap_files_free(&files);
    return 0;
}
