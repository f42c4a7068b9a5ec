/* Any bytes as a species file. */
#include "testing/fuzz.h"

#include "gas/gas.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const names[] = {"Ar", "N2"};
    static sp_gas_description gas;
    sp_gas_init(&gas);
    qn_text *text = qn_fuzz_text(data, size);
    if (sp_gas_read_species(&gas, text, names, QN_COUNT_OF(names)) == QN_OK) {
        QN_FUZZ_REQUIRE(gas.species_count == 2 && gas.mixtures[SP_MIXTURE_SPECIES].groups == 2);
        for (int index = 0; index < gas.species_count; index++) {
            const sp_species_data *kind = &gas.species[index];
            QN_FUZZ_REQUIRE(kind->mass > 0 && isfinite(kind->mass + kind->vib_temp));
            QN_FUZZ_REQUIRE(kind->rot_dof != 1 && kind->vib_dof % 2 == 0);
        }
    }
    qn_text_close(text);
    return 0;
}
