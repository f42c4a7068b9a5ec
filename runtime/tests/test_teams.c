#include "team_kernels.h"
#include "testing/backends.h"

#include <quern/native.h>

enum { TEAMS = 7, N = 37, MAX_LEAGUES = 32 };

/* Whole and partial warps on a GPU, and one or several real threads on the CPU. */
static int leagues_for(const qn_exec *exec, qn_shape *leagues) {
    static const int sizes[] = {0, 1, 2, 5, 33, 200}, lanes[] = {1, 2, 8, 32};
    const int largest = qn_exec_backend(exec) == QN_BACKEND_CUDA ? 512 : 10;
    int count = 0;
    for (int s = 0; s < QN_COUNT_OF(sizes); s++)
        for (int l = 0; l < QN_COUNT_OF(lanes); l++)
            if (sizes[s] <= qn_team_size_max(exec, lanes[l]) &&
                (sizes[s] <= 1 || sizes[s] * lanes[l] <= largest))
                leagues[count++] = qn_league(TEAMS, sizes[s], lanes[l], 0);
    leagues[count++] = qn_uneven(qn_league(TEAMS, 0, 1, 0));
    return count;
}

static int team_size_of(const qn_exec *exec, qn_shape league) {
    return league.team_size ? league.team_size : qn_team_size(exec, league.lanes);
}

static void collectives_match_their_closed_forms(void **state) {
    qn_exec *exec = *state;
    qn_shape leagues[MAX_LEAGUES];
    for (int i = leagues_for(exec, leagues) - 1; i >= 0; i--) {
        int64_t wrong = -1;
        assert_ok(qn_reduce(exec, team_collectives, leagues[i], &wrong, .n = N));
        assert_int_equal(wrong, 0);
        assert_ok(qn_reduce(exec, vector_collectives, leagues[i], &wrong, .n = N));
        assert_int_equal(wrong, 0);
    }
}

static void a_team_reduction_counts_every_team(void **state) {
    /* With n = 5 the largest value is 4 at 4, so each thread finds two mismatches. */
    const int64_t teams = qn_exec_backend(*state) == QN_BACKEND_CUDA ? 10001 : 300;
    int64_t wrong;
    assert_ok(qn_reduce(*state, team_collectives, qn_league(teams, 0, 1, 0), &wrong, .n = 5));
    assert_int_equal(wrong, 2 * teams * qn_team_size(*state, 1));
    assert_ok(qn_reduce(*state, team_collectives, qn_league(0, 0, 1, 0), &wrong, .n = 5));
    assert_int_equal(wrong, 0);
}

static void scratch_is_shared_within_a_team(void **state) {
    qn_exec *exec = *state;
    qn_shape leagues[MAX_LEAGUES];
    for (int i = leagues_for(exec, leagues) - 1; i >= 0; i--) {
        const int64_t n = i == 0 ? 8000 : N; /* past a GPU's default limit */
        int64_t wrong = -1;
        leagues[i].scratch_bytes = qn_scratch_bytes(int32_t, 1) + qn_scratch_bytes(int64_t, n);
        assert_ok(qn_reduce(exec, scratch_exchange, leagues[i], &wrong, .n = n));
        assert_int_equal(wrong, 0);
    }
}

static void loops_and_once_blocks_run_the_right_number_of_times(void **state) {
    qn_exec *exec = *state;
    qn_shape leagues[MAX_LEAGUES];
    for (int i = leagues_for(exec, leagues) - 1; i >= 0; i--) {
        qn_i64_2d counts, seen;
        assert_ok(qn_view_create(exec, &counts, "counts", QN_DEVICE, TEAMS, 4));
        assert_ok(qn_launch(exec, count_turns, leagues[i], .n = N, .counts = counts));
        assert_ok(qn_view_mirror_copy(exec, &seen, counts, QN_HOST));
        const int64_t sum = N * (N - 1) / 2 - 1;
        const int64_t expected[] = {6 * sum, sum, team_size_of(exec, leagues[i]), TEAMS};
        for (int64_t team = 0; team < TEAMS; team++)
            assert_memory_equal(&qn_at(seen, team, 0), expected, sizeof expected);
    }
}

static void team_scans_claim_disjoint_ranges(void **state) {
    qn_exec *exec = *state;
    qn_shape leagues[MAX_LEAGUES];
    for (int i = leagues_for(exec, leagues) - 1; i >= 0; i--) {
        const int64_t start = 5;
        int64_t end = start;
        for (int t = 0; t < team_size_of(exec, leagues[i]); t++)
            end += (t + 1) % 3 * (int64_t)TEAMS;
        claim_places_args on, got;
        assert_ok(qn_view_create(exec, &on.counter, "counter", QN_DEVICE, 1));
        assert_ok(qn_view_create(exec, &on.marks, "marks", QN_DEVICE, end));
        assert_ok(qn_view_fill(exec, on.counter, start));
        assert_ok(qn_launch_with(exec, claim_places, leagues[i], on));
        assert_ok(qn_view_mirror_copy(exec, &got.counter, on.counter, QN_HOST));
        assert_ok(qn_view_mirror_copy(exec, &got.marks, on.marks, QN_HOST));
        assert_int_equal(qn_at(got.counter, 0), end);
        for (int64_t at = 0; at < end; at++) assert_int_equal(qn_at(got.marks, at), at >= start);
    }
}

static void add_ranks(void *context, qn_team *team) {
    int64_t sum = team->rank + 1;
    qn_team_reduce(team, qn_sum_i64, &sum);
    QN_ONCE_PER_TEAM(team) {
        *(int64_t *)context = sum;
    }
}

static void host_threads_form_one_team(void **state) {
    const int threads = qn_exec_threads(*state);
    int64_t sum = 0;
    const qn_status status = qn_host_threads(*state, "add_ranks", add_ranks, &sum);
    if (qn_exec_backend(*state) == QN_BACKEND_CUDA) {
        assert_fails(status, QN_BAD_INPUT, "CPU kernel");
        return;
    }
    assert_ok(status);
    assert_int_equal(sum, threads * (threads + 1) / 2);
}

static void impossible_leagues_are_refused(void **state) {
    qn_exec *exec = *state;
    const qn_shape crowded = qn_league(1, qn_team_size_max(exec, 1) + 1, 1, 0);
    const qn_shape greedy = qn_league(1, 0, 1, qn_scratch_bytes_max(exec) + 1);
    const qn_shape endless = qn_league(INT64_C(1) << 31, 0, 1, 0);
    assert_fails(qn_launch(exec, count_turns, crowded, .n = 0), QN_BAD_INPUT, "teams of");
    assert_fails(qn_launch(exec, count_turns, greedy, .n = 0), QN_BAD_INPUT, "scratch");
    assert_fails(qn_launch(exec, count_turns, endless, .n = 0), QN_BAD_INPUT, "2^31");
    assert_fails(qn_launch(exec, count_turns, qn_league(1, 1, 3, 0), .n = 0), QN_BAD_INPUT,
                 "lanes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collectives_match_their_closed_forms),
        cmocka_unit_test(a_team_reduction_counts_every_team),
        cmocka_unit_test(scratch_is_shared_within_a_team),
        cmocka_unit_test(loops_and_once_blocks_run_the_right_number_of_times),
        cmocka_unit_test(team_scans_claim_disjoint_ranges),
        cmocka_unit_test(host_threads_form_one_team),
        cmocka_unit_test(impossible_leagues_are_refused),
    };
    return qn_test_each_backend(tests);
}
