#include "fixes/balancing.h"

#include <stdlib.h>
#include <string.h>

#include "system/division.h"

/* ---- Words ---- */

qn_status md_read_balance_style(const md_ghosts *ghosts, qn_args *args, md_balance_rule *rule) {
    rule->style = qn_arg_choice(args, "balancing style", "rcb|shift");
    QN_TRY(qn_args_status(args));
    if (rule->style == MD_BISECT)
        return ghosts->tiled ? QN_OK : qn_fail(QN_BAD_INPUT, "rcb needs `comm_style tiled` above");
    const char *axes = qn_arg_word(args, "axes");
    rule->iterations = (int)qn_arg_int(args, "number of iterations", 1, INT32_MAX);
    rule->enough = qn_arg_real_in(args, "imbalance to stop at", 1, INFINITY);
    QN_TRY(qn_args_status(args));
    const char *allowed = ghosts->sys->box.dimension == 2 ? "xy" : "xyz";
    for (int n = 0; n == 0 || axes[n] != '\0'; n++) {
        if (axes[n] == '\0' || !strchr(allowed, axes[n]) || strchr(rule->axes, axes[n]))
            return qn_fail(QN_BAD_INPUT, "shift takes some of the axes %s, each once, and not `%s`",
                           allowed, axes);
        rule->axes[n] = axes[n];
    }
    return QN_OK;
}

static void read_weight(const md_system *sys, qn_args *args, md_balance_rule *rule) {
    enum { GROUP, NEIGH, TIME };
    const int style = qn_arg_choice(args, "weight style", "group|neigh|time");
    if (style != GROUP) {
        *(style == NEIGH ? &rule->by_neighbors : &rule->by_time) =
            qn_arg_real_in(args, "factor", 1e-6, 1e6);
        return;
    }
    rule->by_group = true;
    for (int64_t n = qn_arg_int(args, "number of groups", 1, QN_GROUP_LIMIT); n > 0; n--) {
        const int group = qn_arg_group(sys->script, args);
        rule->group_weight[group] *= qn_arg_real_in(args, "weight", 1e-6, 1e6);
    }
}

qn_status md_read_balance_keywords(const md_system *sys, qn_args *args, md_balance_rule *rule) {
    for (int group = 0; group < QN_GROUP_LIMIT; group++) rule->group_weight[group] = 1;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "weight"))
            read_weight(sys, args, rule);
        else if (qn_arg_is(args, "sort"))
            qn_arg_yes_no(args, "sort"); /* arrivals always come in a fixed order */
        else
            qn_arg_unknown(args, "keyword");
    }
    return qn_args_end(args);
}

/* ---- Weights ---- */

double md_busy_seconds(const md_system *sys) {
    const double *section = sys->script->run.watch.section;
    return section[MD_PAIR] + section[MD_BOND] + section[MD_NEIGH];
}

/* This rank's cost for each atom, with the ratio of the dearest rank's to the cheapest's multiplied
 * by the factor. A rank that has no measure counts as the cheapest. */
static double relative_cost(qn_comm *comm, double cost, double atoms, double factor) {
    if (factor == 0) return 1;
    const double own = atoms > 0 ? cost / atoms : 0;
    const double dearest = qn_comm_reduce_f64(comm, QN_OP_MAX, own);
    const double cheapest = qn_comm_reduce_f64(comm, QN_OP_MIN, own > 0 ? own : INFINITY);
    if (!(own > cheapest)) return 1;
    return 1 + (own - cheapest) / (dearest - cheapest) * fmax(factor * dearest / cheapest - 1, 0);
}

typedef struct {
    md_system *sys;
    const md_balance_rule *rule;
    double rank_weight;
    qn_point *points; /* NULL until they are needed */
    int64_t count;
    double unit; /* the weight of 1 in a point */
} weighing;

typedef struct {
    qn_f64_2d x;
    qn_i32_1d type, mask;
} mirrored;

static double weight_of(const weighing *w, const mirrored *atoms, int64_t slot) {
    double weight = qn_at(atoms->type, slot) == 0 ? 0 : w->rank_weight;
    const int groups = w->rule->by_group ? w->sys->script->groups.count : 0;
    for (int group = 0; group < groups; group++)
        if (qn_in_group(atoms->mask.ro, group, slot)) weight *= w->rule->group_weight[group];
    return weight;
}

/* Whole weights give the same sums in any order. The heaviest has 20 bits. */
static qn_status weigh_mirrored(weighing *w, const mirrored *atoms) {
    const md_system *sys = w->sys;
    double heaviest = 0;
    for (int64_t i = 0; i < sys->set.count; i++) heaviest = fmax(heaviest, weight_of(w, atoms, i));
    heaviest = qn_comm_reduce_f64(sys->comm, QN_OP_MAX, heaviest);
    w->unit = heaviest > 0 ? ldexp(1, ilogb(heaviest) - 20) : 1;
    QN_TRY(qn_calloc("the atoms' weights", sys->set.count + 1, sizeof *w->points, &w->points));
    for (int64_t i = 0; i < sys->set.count; i++) {
        if (qn_at(atoms->type, i) == 0) continue;
        const double x[3] = {qn_at(atoms->x, i, 0), qn_at(atoms->x, i, 1), qn_at(atoms->x, i, 2)};
        w->points[w->count] = md_point_at(&sys->box, x);
        w->points[w->count++].weight = QN_MAX(llround(weight_of(w, atoms, i) / w->unit), 1);
    }
    return QN_OK;
}

static qn_status weigh_atoms(weighing *w) {
    if (w->points) return QN_OK;
    const md_system *sys = w->sys;
    const qn_i32_1d mask = sys->script->groups.mask;
    mirrored atoms = {0};
    QN_TRY(qn_view_mirror_copy(sys->exec, &atoms.x, sys->atoms.x, QN_HOST));
    QN_TRY(qn_view_mirror_copy(sys->exec, &atoms.type, sys->atoms.type, QN_HOST));
    if (w->rule->by_group && mask.data)
        QN_TRY(qn_view_mirror_copy(sys->exec, &atoms.mask, mask, QN_HOST));
    const qn_status status = weigh_mirrored(w, &atoms);
    qn_view_free(sys->exec, &atoms.x);
    qn_view_free(sys->exec, &atoms.type);
    qn_view_free(sys->exec, &atoms.mask);
    return status;
}

/* Of the atoms that the ranks hold, or else of those in their subdomains. */
static qn_status measure(weighing *w, bool held, md_imbalance *imbalance) {
    md_system *sys = w->sys;
    double load = w->rank_weight * (double)sys->nlocal;
    if (!held || w->rule->by_group) {
        int64_t weight = 0;
        QN_TRY(weigh_atoms(w));
        for (int64_t n = 0; held && n < w->count; n++) weight += w->points[n].weight;
        if (!held) QN_TRY(md_weigh_subdomain(sys, (qn_points){w->points, w->count}, &weight));
        load = w->unit * (double)weight;
    }
    const double mean = qn_comm_reduce_f64(sys->comm, QN_OP_SUM, load) / sys->app->ranks;
    imbalance->largest = qn_comm_reduce_f64(sys->comm, QN_OP_MAX, load);
    imbalance->factor = mean > 0 ? imbalance->largest / mean : 1;
    return QN_OK;
}

/* ---- Moving the cuts ---- */

static qn_status move_cuts(weighing *w, md_balancing *outcome) {
    md_system *sys = w->sys;
    const md_balance_rule *rule = w->rule;
    QN_TRY(weigh_atoms(w));
    const qn_points atoms = {w->points, w->count};
    if (rule->style == MD_BISECT) {
        QN_TRY(md_bisect_box(sys, atoms));
        return measure(w, false, &outcome->after);
    }
    md_return_to_bricks(&sys->box, sys->app->rank);
    for (const char *letter = rule->axes; *letter != '\0'; letter++) {
        const int axis = *letter - 'x';
        if (rule->style == MD_PLACE)
            md_place_cuts(&sys->box, sys->app->rank, axis, rule->fractions[axis]);
        else if (sys->natoms > 0)
            QN_TRY(md_shift_cuts(sys, axis, atoms, rule->iterations, &outcome->iterations));
        QN_TRY(measure(w, false, &outcome->after));
        if (outcome->after.factor <= rule->enough) break;
    }
    return QN_OK;
}

qn_status md_balance(md_system *sys, const md_balance_rule *rule, md_costs costs, bool settled,
                     md_balancing *outcome) {
    const bool alone = sys->app->ranks == 1;
    weighing w = {.sys = sys, .rule = rule};
    w.rank_weight =
        relative_cost(sys->comm, costs.pairs + costs.atoms, costs.atoms, rule->by_neighbors);
    w.rank_weight *= relative_cost(sys->comm, costs.seconds, costs.atoms, rule->by_time);
    *outcome = (md_balancing){0};
    qn_status status = measure(&w, settled || alone, &outcome->before);
    outcome->after = outcome->before;
    outcome->acted = outcome->before.factor > rule->threshold;
    outcome->recut = !alone && (outcome->acted || !settled);
    if (status == QN_OK && outcome->acted && !alone) status = move_cuts(&w, outcome);
    free(w.points);
    return status;
}
