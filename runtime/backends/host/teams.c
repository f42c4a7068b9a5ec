/* Runs team kernels on CPU threads. A crew is as many threads as one team has members; it runs
 * teams one after another, and several crews work at once when there are threads for them. */
#include "group.h"
#include "pieces.h"

#include <omp.h>
#include <string.h>

enum {
    CHECK_LANES = 2,
    VALUE_PIECES = 256,
    UNEVEN_PIECES_PER_CREW = 32,
    SCRATCH_GUARD_BYTES = 256 /* on check, after each crew's scratch memory */
};

typedef struct {
    const qn_job *job;
    const qn_mischief *mischief;
    qn_pieces pieces;
    int lanes, members, crews;
    int groups_per_crew; /* the team's, then one for each thread's lanes; or none */
    qn_group *groups;
    char *scratch;
    int64_t scratch_pitch;
    char *values; /* for each piece and member */
    alignas(QN_CACHE_LINE) atomic_int_fast64_t next_turn;
} league_run;

static void plan(league_run *run, const qn_exec *exec) {
    const qn_job *job = run->job;
    run->lanes = run->mischief ? QN_MIN(job->lanes, CHECK_LANES) : 1;
    run->members = job->team_size * run->lanes;
    run->crews = job->count > 1 ? QN_MAX(exec->threads / run->members, 1) : 1;
    if (run->mischief || run->members > 1)
        run->groups_per_crew = 1 + (run->lanes > 1 ? job->team_size : 0);
    run->scratch_pitch = qn_round_up(
        job->shape->scratch_bytes + (run->mischief ? SCRATCH_GUARD_BYTES : 0), QN_ALIGNMENT);

    const int64_t wanted = job->form->pattern == QN_PATTERN_REDUCE ? VALUE_PIECES
                           : run->mischief                         ? job->count
                           : job->shape->uneven ? (int64_t)run->crews * UNEVEN_PIECES_PER_CREW
                                                : run->crews;
    run->pieces = qn_cut(job->count, wanted, 1);
    if (run->mischief) qn_shuffle(&run->pieces, run->mischief->seed);
}

static qn_group *groups_of(const league_run *run, int crew) {
    return run->groups + (ptrdiff_t)crew * run->groups_per_crew;
}

static void equip_crew(const league_run *run, int crew, const void **shown, bool own_cores) {
    qn_group *groups = groups_of(run, crew);
    qn_group_init(&groups[0], run->members, shown, own_cores);
    for (int i = 1; i < run->groups_per_crew; i++)
        qn_group_init(&groups[i], run->lanes,
                      shown + run->members + (ptrdiff_t)(i - 1) * run->lanes, own_cores);
    if (!run->mischief) return;
    groups[0].poisoned = run->scratch + crew * run->scratch_pitch;
    groups[0].poisoned_bytes = run->job->shape->scratch_bytes;
    memset(groups[0].poisoned, QN_POISON, (size_t)run->scratch_pitch);
}

static qn_status equip(league_run *run, qn_exec *exec) {
    const int64_t scratch_bytes = run->crews * run->scratch_pitch;
    const int64_t group_bytes = (int64_t)sizeof(qn_group) * run->crews * run->groups_per_crew;
    const int64_t shown_per_crew = 2 * (int64_t)run->members;
    const int64_t shown_bytes = (int64_t)sizeof(void *) * run->crews * shown_per_crew;
    QN_TRY(qn_spare_reserve(&exec->crews, scratch_bytes + group_bytes + shown_bytes));
    QN_TRY(qn_spare_reserve(&exec->partials,
                            run->pieces.count * run->members * run->job->form->value_bytes));
    run->values = run->job->form->value_bytes ? exec->partials.data : NULL;
    run->scratch = exec->crews.data;
    run->groups = (qn_group *)(run->scratch + scratch_bytes);
    const void **shown = (const void **)(run->scratch + scratch_bytes + group_bytes);
    const bool own_cores = !run->mischief && run->members <= exec->threads;
    for (int crew = 0; crew < run->crews && run->groups_per_crew > 0; crew++)
        equip_crew(run, crew, shown + crew * shown_per_crew, own_cores);
    return QN_OK;
}

static void run_piece(const league_run *run, const qn_team *team, int64_t turn) {
    const qn_job *job = run->job;
    const int64_t piece = qn_piece_at(&run->pieces, turn);
    const qn_span teams = qn_items_of(&run->pieces, piece);
    qn_work work = {job->shape, teams.begin, teams.end, NULL, false, team};
    if (run->values) {
        const int member = team->rank * team->lanes + team->lane;
        work.value = run->values + (piece * run->members + member) * job->form->value_bytes;
        job->form->init(work.value);
    }
    job->form->run(job->args, &work);
}

static void serve(league_run *run, int thread, int crews) {
    const int crew = thread / run->members, member = thread % run->members;
    if (crew >= crews) return;
    qn_team team = {.league_size = run->job->count,
                    .rank = member / run->lanes,
                    .size = run->job->team_size,
                    .lane = member % run->lanes,
                    .lanes = run->lanes,
                    .scratch = run->scratch + crew * run->scratch_pitch,
                    .scratch_bytes = run->job->shape->scratch_bytes};
    if (run->groups_per_crew > 0) team.team_group = groups_of(run, crew);
    if (run->lanes > 1) team.lane_group = groups_of(run, crew) + 1 + team.rank;
    if (run->mischief) run->mischief->enter(run->mischief->context);

    if (run->job->shape->uneven && run->members == 1) {
        for (int64_t turn; (turn = atomic_fetch_add(&run->next_turn, 1)) < run->pieces.count;)
            run_piece(run, &team, turn);
    } else {
        const qn_span turns = qn_even_share(run->pieces.count, crew, crews);
        for (int64_t turn = turns.begin; turn < turns.end; turn++) run_piece(run, &team, turn);
    }
}

/* False if OpenMP would not start even one crew. */
static bool serve_on_threads(league_run *run, int threads) {
    bool staffed = true;
    if (run->crews * run->members == 1) {
        serve(run, 0, 1);
        return true;
    }
#pragma omp parallel num_threads(QN_MAX(threads, run->members))
    {
        const int crews = QN_MIN(run->crews, omp_get_num_threads() / run->members);
        if (crews > 0)
            serve(run, omp_get_thread_num(), crews);
        else if (omp_get_thread_num() == 0)
            staffed = false;
    }
    return staffed;
}

static bool scratch_overran(const league_run *run) {
    for (int crew = 0; crew < run->crews; crew++)
        for (int64_t i = run->job->shape->scratch_bytes; i < run->scratch_pitch; i++)
            if ((unsigned char)run->scratch[crew * run->scratch_pitch + i] != QN_POISON)
                return true;
    return false;
}

qn_status qn_run_league(qn_exec *exec, const qn_job *job, const qn_mischief *mischief) {
    const char *label = job->form->label;
    league_run run = {.job = job, .mischief = mischief};
    plan(&run, exec);
    QN_TRY(equip(&run, exec));
    const bool staffed = serve_on_threads(&run, exec->threads);
    bool mismatched = false;
    for (int i = 0; i < run.crews * run.groups_per_crew; i++) {
        mismatched |= run.groups[i].mismatched;
        qn_group_destroy(&run.groups[i]);
    }

    if (!staffed)
        return qn_fail(QN_SYSTEM_FAILED,
                       "kernel %s needs %d threads at once; launch it outside any parallel region, "
                       "and unset OMP_THREAD_LIMIT and OMP_DYNAMIC",
                       label, run.members);
    if (mismatched)
        return qn_fail(QN_CHECK_FAILED,
                       "kernel %s: part of a team left while the rest waited at a barrier", label);
    if (mischief && scratch_overran(&run))
        return qn_fail(QN_CHECK_FAILED, "kernel %s wrote past the end of its scratch memory",
                       label);
    if (run.values) qn_join_all(job->form, run.values, run.pieces.count * run.members, job->result);
    return QN_OK;
}

qn_status qn_run_threads(qn_exec *exec, void (*work)(void *context, qn_team *team), void *context) {
    if (exec->threads == 1) {
        work(context, &(qn_team){.league_size = 1, .size = 1, .lanes = 1});
        return QN_OK;
    }
    QN_TRY(qn_spare_reserve(&exec->crews, exec->threads * (int64_t)sizeof(void *)));
    qn_group group = {.whole_region = true, .shown = (const void **)exec->crews.data};
#pragma omp parallel num_threads(exec->threads)
    work(context, &(qn_team){.league_size = 1,
                             .rank = omp_get_thread_num(),
                             .size = omp_get_num_threads(),
                             .lanes = 1,
                             .team_group = &group});
    return QN_OK;
}
