"""A small system of each particle app, for tests of what the two share."""

import shutil
from typing import NamedTuple

from runtime.testing.fixtures import ROOT


class System(NamedTuple):
    app: str
    start: str  # makes the system
    settings: str  # what a continued job must say again
    dump: str  # takes the ID, the interval and the file
    positions: str  # in a restart file

    def deck(self, rest):
        return self.start + self.settings + rest

    def continued(self, name, rest):
        return f"read_restart {name}\n{self.settings}{rest}"


MELT = System(
    "md_comm",
    "lattice fcc 0.8442\nregion b block 0 4 0 4 0 4\ncreate_box 1 b\ncreate_atoms 1 box\n"
    "mass 1 1\npair_style lj/cut 2.5\npair_coeff 1 1 1 1\nvelocity all create 1.44 87287\n",
    "fix 1 all nve\nthermo 50\n",
    "dump {} all custom {} {} id x vx\n",
    "atoms/x",
)
GAS = System(
    "sparta_scan",
    "seed 5\ncreate_box 0 4e-5 0 4e-5 0 4e-5\ncreate_grid 4 4 4\nglobal nrho 7e22 fnum 7e6\n"
    "species gas.species Ar\ntimestep 7e-9\ncreate_particles all n 0\n",
    "collide vss all gas.vss\nstats 50\n",
    "dump {} particle all {} {} id x vx\n",
    "particles/x",
)


def copy_gases(folder):
    for name in "gas.species", "gas.vss":
        shutil.copy(ROOT / "inputs/sparta_scan" / name, folder)
