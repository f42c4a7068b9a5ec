"""Study strong or weak scaling over ranks and threads."""

import argparse

from quern.analysis.scaling import default_counts, scaling_series, study_cases
from quern.commands.common import Setup, add_run_flags, conclude, counts
from quern.errors import QuernError
from quern.output.summary import scaling_table


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--mode", choices=("strong", "weak", "both"), default="strong", help="default: strong")
    add("--over", choices=("ranks", "threads", "both"), default="both", help="default: both")
    add("--counts", type=counts, metavar="N,N...", help="default: 1, 2, 4... and all the cores")
    add_run_flags(parser, suite="scaling", placement=False)


def main(args: argparse.Namespace) -> int:
    setup = Setup.of(args, args.prefix)
    machine = setup.machine
    studies = ("strong", "weak") if args.mode == "both" else (args.mode,)
    overs = ("ranks", "threads") if args.over == "both" else (args.over,)
    cases = []
    for case, settings in setup.cases(ranks=[1], threads=[1]):
        most = {"ranks": machine.gpus if case.backend == "cuda" else machine.cores}
        most["threads"] = machine.cores_a_node
        for study in studies:
            ladders = {over: args.counts or default_counts(max(1, most[over])) for over in overs}
            found = study_cases(case, settings.get("grow", []), study, ladders)
            if len(found) < 2:
                raise QuernError(
                    f"{case.name}: there is nothing to scale over on {case.backend}; "
                    "give at least two --counts, or --backend openmp"
                )
            cases += found
    results = setup.run(cases)
    if not results:
        return 0
    print(scaling_table(scaling_series(results)))
    return conclude(results)
