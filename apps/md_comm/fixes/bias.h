/* Whether a thermostat must leave a part of the motion alone. */
#ifndef MD_FIXES_BIAS_H
#define MD_FIXES_BIAS_H

#include "computes/temperature.h"

static inline bool md_has_bias(const md_thermometer *thermometer) {
    const bool *ignores = thermometer->ignores;
    return thermometer->follows_drift || ignores[0] || ignores[1] || ignores[2];
}

#endif
