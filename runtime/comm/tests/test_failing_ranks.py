"""Failed ranks choose one to report, without each telling all the others."""


def test_many_failed_ranks_send_few_messages(run):
    ranks = 16
    result = run("failing_ranks", ranks=ranks, backend=None, status=None)
    assert result.status == 3
    assert result.lines("reported") == ["reported: rank 1"]
    # Four rounds of 8 and a claim take 47, and all to all would take 225.
    assert ranks - 1 <= len(result.lines("sent")) < 100


def test_a_late_rank_leaves_no_message_for_the_next_meeting(run):
    result = run("failing_ranks", None, "late", ranks=3, backend=None, status=None)
    assert result.lines("reported") == ["reported: rank 0"]
    assert result.lines("unread") == ["unread: 0"] * 3
