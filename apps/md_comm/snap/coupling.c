#include "snap/coupling.h"

#include <math.h>

int md_list_triples(int twojmax, md_triple triples[MD_COMPONENT_LIMIT]) {
    int count = 0;
    for (int j1 = 0; j1 <= twojmax; j1++)
        for (int j2 = 0; j2 <= j1; j2++)
            for (int j = j1 + j2 % 2; j <= QN_MIN(twojmax, j1 + j2); j += 2)
                triples[count++] = (md_triple){j1, j2, j};
    return count;
}

double md_binomial(int n, int k) {
    double ways = k >= 0 && k <= n;
    for (int taken = 1; taken <= QN_MIN(k, n - k); taken++) ways = ways * (n + 1 - taken) / taken;
    return ways;
}

/* Racah's sum, in binomials: it is of integers, so the coefficients that vanish are exactly 0. */
double md_clebsch_gordan(md_triple spins, int m1, int m2) {
    const int j1 = spins.j1, j2 = spins.j2, j = spins.j, lost = (j1 + j2 - j) / 2;
    const int m = m1 + m2 - lost;
    if (lost < 0 || lost > QN_MIN(j1, j2) || m < 0 || m > j) return 0;
    double sum = 0;
    for (int t = 0; t <= lost; t++)
        sum += (t % 2 ? -1 : 1) * md_binomial(lost, t) * md_binomial(j1 - lost, j1 - m1 - t) *
               md_binomial(j2 - lost, m2 - t);
    return sum * sqrt(md_binomial(j1, lost) * md_binomial(j2, lost) /
                      (md_binomial(j + lost + 1, lost) * md_binomial(j1, m1) * md_binomial(j2, m2) *
                       md_binomial(j, m)));
}
