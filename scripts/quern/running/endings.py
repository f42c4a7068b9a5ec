"""How a launch that did not pass ended, from its status and its output."""

import re
import signal

from quern.case import OUR_VARIANTS, Case
from quern.results.folder import Outcome

BAD_INPUT, CHECK_FAILED = 1, 2
MESSAGE_LIMIT = 400

# A crash is the program's own doing. These come from outside, and say nothing about it.
SENT = (
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGKILL,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGXCPU,
)
KILLED = re.compile(
    r"^STOPPED:|\bCANCELLED AT\b|already completing|[Jj]ob \S+ has expired|allocation .* revoked"
    r"|\(Killed\)|\(Terminated\)|\(signal (9|15)\)|: (Killed|Terminated)$",
    re.MULTILINE,
)
# A launcher kills the other ranks after these, which is no scheduler's doing.
BROKE = re.compile(
    r"Segmentation fault|Bus error|Illegal instr|Aborted|Out Of Memory|launch failed"
)
# A program's refusals of a size, before it allocates.
TOO_LARGE = re.compile(r"; make the problem smaller|; use more ranks")
FRAMED = re.compile(r"^-{70,}\n(.*?)\n-{70,}$", re.MULTILINE | re.DOTALL)
BENIGN = ("CHECK ", "FOM ", "WARNING", "NOTE", "Primary job")
COMPLAINT = re.compile(
    r"error|fatal|fail|abort|unable|cannot|could not|couldn't|not found|no such|denied|invalid"
    r"|unrecogni[sz]ed|unknown|not enough|signal|\bfault",
    re.IGNORECASE,
)


def first_error(log: str) -> str:
    """The cause comes first. What follows it is mostly advice, and ranks that were then aborted."""
    if said := re.search(r"^(?:ERROR|STOPPED)\b:? *(.+)", log, re.MULTILINE):
        return said[1]
    # Open MPI frames its messages, and wraps their sentences.
    joined = re.sub(FRAMED, lambda box: " ".join(box[1].split()), log)
    lines = [line.strip() for line in joined.splitlines() if re.search(r"\w", line)]
    complaints = (line for line in lines if COMPLAINT.search(line) and not line.startswith(BENIGN))
    return next(complaints, lines[-1] if lines else "no output")[:MESSAGE_LIMIT]


def failure(case: Case, status: int | None, log: str) -> tuple[Outcome, str]:
    if status is None:
        return Outcome.TIMEOUT, f"stopped at the time limit of {case.time_limit:g} s"
    own = re.search(r"^ERROR\b", log, re.MULTILINE)
    message = first_error(log)
    if not own and "STOPPED:" not in log:
        message = f"status {status}: {message}"
    vendor = case.variant not in ("", *OUR_VARIANTS)
    if status == BAD_INPUT and vendor and "not available" in message:
        return Outcome.SKIPPED, message
    if case.study == "sizes" and own and TOO_LARGE.search(message):
        return Outcome.SKIPPED, message
    # A launcher's own faults can have the status of a failed check.
    if re.search(r"^VERIFY FAIL", log, re.MULTILINE) and (case.command or status == CHECK_FAILED):
        return Outcome.FAIL, message
    if own and status == CHECK_FAILED and case.has_record:
        return Outcome.FAIL, message
    killed = -status in SENT or status - 128 in SENT or KILLED.search(log)
    return Outcome.STOPPED if killed and not (own or BROKE.search(log)) else Outcome.ERROR, message
