/* A chain of Nose-Hoover thermostats, as Martyna, Tuckerman, Tobias and Klein (1996) integrate it.
 * Each link has a position, a rate and an acceleration; the first drags the atoms, and each other
 * the link before it. */
#ifndef MD_FIXES_NOSE_HOOVER_H
#define MD_FIXES_NOSE_HOOVER_H

#include <quern/elementary.h>

enum { MD_LINK_LIMIT = 16 };

typedef struct {
    int links, loops;
    double period, drag, freedom;
} md_chain_settings;

typedef struct {
    double position[MD_LINK_LIMIT], rate[MD_LINK_LIMIT + 1], acceleration[MD_LINK_LIMIT];
} md_chain;

QN_INLINE double md_link_mass(const md_chain_settings *settings, int link, double kt) {
    return (link == 0 ? settings->freedom : 1) * kt * settings->period * settings->period;
}

/* `twice_kinetic` is the atoms', and matters to the first link alone. */
QN_INLINE void md_accelerate_link(const md_chain_settings *settings, md_chain *chain, int link,
                                  double kt, double twice_kinetic) {
    const double mass = md_link_mass(settings, link, kt);
    const double before = link == 0 ? 0 : chain->rate[link - 1];
    const double excess = link == 0 ? twice_kinetic - settings->freedom * kt
                                    : md_link_mass(settings, link - 1, kt) * before * before - kt;
    chain->acceleration[link] = mass > 0 ? excess / mass : 0;
}

/* Takes half a step, and gives the factor by which it scales the velocities. */
QN_INLINE double md_advance_chain(const md_chain_settings *settings, md_chain *chain, double dt,
                                  double kt, double twice_kinetic) {
    const double h = dt / 2 / settings->loops;
    const double kept = 1 - dt * settings->drag / (settings->period * settings->loops);
    double *rate = chain->rate, factor = 1, slowing[MD_LINK_LIMIT];
    md_accelerate_link(settings, chain, 0, kt, twice_kinetic);
    for (int loop = 0; loop < settings->loops; loop++) {
        for (int link = settings->links - 1; link >= 0; link--) {
            const double e = slowing[link] =
                qn_exp(fmax(fmin(-h / 4 * rate[link + 1], 700.0), -700.0));
            rate[link] = (rate[link] * e + chain->acceleration[link] * h / 2) * kept * e;
        }
        factor *= qn_exp(fmax(fmin(-h * rate[0], 700.0), -700.0));
        for (int link = 0; link < settings->links; link++) {
            chain->position[link] += h * rate[link];
            md_accelerate_link(settings, chain, link, kt, twice_kinetic * factor * factor);
            rate[link] =
                (rate[link] * slowing[link] + chain->acceleration[link] * h / 2) * slowing[link];
        }
    }
    return factor;
}

/* With the atoms' energy it makes a sum that stays constant. */
QN_INLINE double md_chain_energy(const md_chain_settings *settings, const md_chain *chain,
                                 double kt) {
    double energy = 0;
    for (int link = 0; link < settings->links; link++)
        energy += (link == 0 ? settings->freedom : 1) * kt * chain->position[link] +
                  md_link_mass(settings, link, kt) * chain->rate[link] * chain->rate[link] / 2;
    return energy;
}

#endif
