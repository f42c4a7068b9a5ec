/* Any bytes as the profile of a face, in two dimensions and in three. */
#include "testing/fuzz.h"

#include "gas/profile.h"

static void apply_at(const sp_face_profile *profile, double share, sp_mixture mix) {
    double place[2] = {0, 0}, pressure = 0;
    for (int axis = 0; axis < 2 && profile->mesh[axis]; axis++) {
        const double lo = profile->mesh[axis][0];
        const double hi = profile->mesh[axis][profile->points[axis] - 1];
        place[axis] = fmin(lo + share * (hi - lo), hi);
    }
    mix.state = (sp_gas_state){0};
    mix.fraction[0] = 0;
    sp_profile_apply(profile, place, &mix, &pressure);
    QN_FUZZ_REQUIRE(mix.state.nrho >= 0 && mix.state.temp >= 0 && pressure >= 0);
    QN_FUZZ_REQUIRE(isfinite(mix.state.nrho + mix.state.temp + mix.state.stream[0] + pressure));
    QN_FUZZ_REQUIRE(mix.fraction[0] >= 0 && mix.fraction[0] < 1 + 1e-14);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static sp_gas_description gas;
    const sp_species_data kind = {.mass = 1e-26};
    sp_gas_init(&gas);
    QN_FUZZ_REQUIRE(sp_gas_add_species(&gas, "Ar", &kind) == QN_OK);
    QN_FUZZ_REQUIRE(sp_gas_add_species(&gas, "N2", &kind) == QN_OK);
    for (int dimension = 2; dimension <= 3; dimension++) {
        sp_face_profile profile = {0};
        qn_text *text = qn_fuzz_text(data, size);
        if (sp_profile_read(text, "JET", dimension, &gas, &profile) == QN_OK)
            for (int n = 0; n <= 3; n++) apply_at(&profile, n / 3.0, gas.mixtures[SP_MIXTURE_ALL]);
        sp_profile_free(&profile);
        qn_text_close(text);
    }
    return 0;
}
