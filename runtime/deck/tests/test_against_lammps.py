"""The deck language against LAMMPS's own interpreter."""

import random
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS's lmp is not installed")

FLOW = """
variable a index x y
variable third equal 1/3
variable eighth equal 3/8 # LAMMPS before 2023 keeps only 15 digits of v_third
label outer
variable i loop 8 10 pad
label inner
if "$i == 9 && $a == y" then "variable i delete" "jump SELF break"
if "$i < 9" then "print '> low $a$i'" elif "$i < 10" "print '> middle'" else &
   "print '> ${third} $(v_eighth*v_i) $(v_i:%8.3e)'"
next i
jump SELF inner
label break
next a
jump SELF outer
print "> a # b" # c &
print "> swallowed"
print \"\"\"> one
> "two" $(PI)\"\"\"
"""


def random_formula(rng, depth):
    """One whose value is finite; operands of / % ^ are chosen to keep it so."""
    if depth == 0:
        return rng.choice([str(rng.randint(1, 4)), f"{rng.uniform(0.1, 3):.3f}", "PI", "v_eighth"])
    left, right = random_formula(rng, depth - 1), random_formula(rng, depth - 1)
    operator = rng.choice(["+", "-", "*", "+", "*", "<", "<=", ">", ">=", "==", "!=", "&&", "||"])
    return rng.choice(
        [
            f"{left}{operator}{right}",
            f"{left} {operator} {right}",
            f"({left}){operator}-{right}",
            f"{left}{rng.choice('/%')}{rng.randint(1, 5)}",
            f"{rng.choice('-!')}({left}+5.1)^2",
            f"{rng.choice(['sin', 'cos', 'atan', 'floor', 'ceil', 'round', 'abs'])}({left})",
            f"{rng.choice(['sqrt', 'ln', 'log'])}(1+abs({left}))",
        ]
    )


def test_both_print_the_same(run, tmp_path):
    rng = random.Random(1)
    formulas = [random_formula(rng, rng.randint(1, 4)) for _ in range(400)]
    ours = run("harness_probe", FLOW + "".join(f'print "> $({f})"\n' for f in formulas))
    theirs = subprocess.run(
        ["lmp", "-in", "in.test", "-log", "none"],
        cwd=tmp_path,
        env=run.environment(),
        capture_output=True,
        text=True,
        check=True,
        timeout=60,
    )
    assert len(ours.lines(">")) == 407
    wanted = [line for line in theirs.stdout.splitlines() if line.startswith(">")]
    # Whether a zero keeps its sign depends on LAMMPS's version.
    unsigned = {"> -0": "> 0"}
    assert [unsigned.get(x, x) for x in ours.lines(">")] == [unsigned.get(x, x) for x in wanted]
