#include "runs/series.h"

#include <math.h>

enum { LAST_MODE = 81 };

/* cosh(rate (t - 1/2)) / cosh(rate / 2), without overflow. */
static double arch(double rate, double t) {
    return (exp(rate * (t - 1)) + exp(-rate * t)) / (1 + exp(-rate));
}

/* sinh(rate t) / sinh(rate). */
static double ramp(double rate, double t) {
    return (exp(rate * (t - 1)) - exp(-rate * (t + 1))) / (1 - exp(-2 * rate));
}

/* The part of the double series that does not depend on x converges slowly, so it is summed over q
 * in closed form. Every remaining term falls off exponentially. */
double fem_minife_series(double x, double y, double z) {
    double sum = y * (1 - y) / 2;
    for (int p = 1; p <= LAST_MODE; p += 2) {
        const double wave = p * M_PI;
        double across = 0;
        for (int q = 1; q <= LAST_MODE; q += 2) {
            const double rate = M_PI * hypot(p, q);
            across +=
                sin(q * M_PI * z) / (q * M_PI) * (ramp(rate, x) - arch(rate, x) / (rate * rate));
        }
        sum += sin(wave * y) / wave * (16 * across - 4 * arch(wave, z) / (wave * wave));
    }
    return sum;
}
