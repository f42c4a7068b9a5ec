/* Any bytes as a VSS file, with and without the columns of variable relaxation. */
#include "testing/fuzz.h"

#include "gas/gas.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static sp_gas_description gas;
    const sp_species_data kind = {.mass = 1e-26};
    sp_gas_init(&gas);
    QN_FUZZ_REQUIRE(sp_gas_add_species(&gas, "Ar", &kind) == QN_OK);
    QN_FUZZ_REQUIRE(sp_gas_add_species(&gas, "N2", &kind) == QN_OK);
    for (int variable = 0; variable < 2; variable++) {
        sp_vss_row rows[4];
        qn_text *text = qn_fuzz_text(data, size);
        if (sp_gas_read_vss(&gas, text, variable, rows) == QN_OK) {
            for (int pair = 0; pair < 4; pair++) {
                QN_FUZZ_REQUIRE(rows[pair].diameter > 0 && rows[pair].tref > 0);
                QN_FUZZ_REQUIRE(rows[pair].alpha > 0 && rows[pair].omega < 2.5);
            }
            QN_FUZZ_REQUIRE(rows[1].diameter == rows[2].diameter);
        }
        qn_text_close(text);
    }
    return 0;
}
