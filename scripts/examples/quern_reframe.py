"""A ReFrame test of the five mini-apps.

reframe -c quern_reframe.py -S prefix_folder=$HOME/quern -r --performance-report
"""

import re
from pathlib import Path

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core import builtins

CASES = {
    "gemm_batched": ("in.gemm", "gflops", "GFLOP/s"),
    "gram_schmidt": ("in.qr", "time", "s"),
    "fem_box": ("in.minife", "solve_time", "s"),
    "md_comm": ("in.lj", "atom_steps", "1/s"),
    "sparta_scan": ("in.collide", "particle_steps", "particle-step/s"),
}


@rfm.simple_test
class QuernApp(rfm.RunOnlyRegressionTest):
    app = builtins.parameter(CASES)
    prefix_folder = builtins.variable(str, value="/usr/local")

    @builtins.run_after("init")
    def choose_the_run(self) -> None:
        self.valid_systems = ["*"]
        self.valid_prog_environs = ["*"]
        deck, figure, unit = CASES[self.app]
        prefix = Path(self.prefix_folder)
        self.executable = str(prefix / "bin" / self.app)
        self.executable_opts = ["-in", str(prefix / "share/quern/inputs" / self.app / deck)]
        last = sn.extractall(rf"^FOM {re.escape(figure)} (\S+)", self.stdout, 1, float)[-1]
        self.perf_variables = {figure: sn.make_performance_function(last, unit)}

    @builtins.sanity_function
    def verified(self) -> object:
        return sn.assert_found(r"^VERIFY PASS$", self.stdout)
