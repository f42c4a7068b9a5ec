"""What can be judged of a case: its main figure, its stalls and its phases, launch by launch."""

import fnmatch
import re
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from quern.analysis.ratio import BOTH_ENDS, NOTHING, SLOWEST, Level, Trim, level_of, usual_times
from quern.results.measurements import Measurement
from quern.results.record import Samples
from quern.results.units import SECONDS_IN, is_rate

LEAST_SHARE = 0.1  # of the longest phase, for a phase that is timed once to matter
LEAST_SECONDS = 2e-5  # for a phase that is timed repeatedly to matter
REPEATED = 3  # samples
LIMITS = ("triad", "fma", "fma_tensor")
STALLS = "stalls"

# A record does not say which phases lie within which. These are fem_box's.
SOLVING = ("solve", "iteration")
BESIDE_SOLVING = (*SOLVING, "mesh", "graph", "setup", "solver_setup", "assembly", "boundary")


class Role(Enum):
    MAIN = auto()  # a pass needs it cleared
    LIMIT = auto()  # of the machine; it can raise an alarm, as the next two can
    STALLS = auto()  # how much the slow samples add to the main figure
    REPEATED = auto()  # a phase that is timed over and over, so a benchmark in itself
    PART = auto()  # it only says where the time went
    MINOR = auto()


@dataclass(frozen=True)
class Track:
    """One figure of one side."""

    values: Samples  # a log time for each launch
    floor: float = 0  # see Level
    unit: str = "s"
    work: float = 0  # for a rate: its value, times the seconds
    trim: Trim = SLOWEST

    @property
    def level(self) -> Level:
        return level_of(self.values, self.floor, self.trim)

    def shown(self, log: float) -> float:
        """A log time, in the figure's unit."""
        return float(self.work / np.exp(log) if self.work else np.exp(log))


def message_size(phase: str) -> tuple[str, int] | None:
    """The kind and the bytes of a figure of in.messages."""
    match = re.fullmatch(r"(latency|bandwidth|halo|allreduce)_([1-9]\d{0,11})", phase)
    return (match[1], int(match[2])) if match else None


def phase_track(one: Measurement, phase: str) -> Track:
    launches = one.phases[phase]
    values, floor = usual_times([launch.samples for launch in launches])
    figure = one.runs[0].foms.get(phase)
    if figure and is_rate(figure.unit) and (one.case.command or one.case.study == "limits"):
        return Track(values, floor, figure.unit, figure.value * launches[0].seconds)
    return Track(values, floor)


def main_track(one: Measurement, phase: str, figure: str) -> Track:
    """A rate is the work over its phase's time. A time may hold more than its phase does."""
    foms = [run.foms.get(figure) for run in one.runs]
    seconds = [f.value * SECONDS_IN[f.unit] for f in foms if f and f.unit in SECONDS_IN and f.value]
    if len(seconds) < len(foms) or min(seconds) <= 0:
        return phase_track(one, phase)
    scaled = [p.samples * (t / p.seconds) for p, t in zip(one.phases[phase], seconds, strict=True)]
    return Track(*usual_times(scaled))


def own_track(one: Measurement) -> Track:
    return main_track(one, one.main_phase, one.figure[0])


def is_repeated(one: Measurement, phase: str) -> bool:
    return one.phases[phase][0].samples.size >= REPEATED


def stall_track(one: Measurement, phase: str) -> Track:
    """The mean time over the usual one. Where a launch is one sample, whole launches stall."""
    samples = [launch.samples for launch in one.phases[phase]]
    means, usual = np.log([launch.mean() for launch in samples]), usual_times(samples)[0]
    if is_repeated(one, phase):
        return Track(means - usual, unit="x", trim=BOTH_ENDS)
    return Track(means - np.percentile(usual, 25), unit="x", trim=NOTHING)


def is_part_of(main_phase: str, phase: str, role: Role) -> bool:
    """Whether a phase's time is within the main one's, and so can explain a change in it."""
    if main_phase in SOLVING:
        return phase in ("operator", "halo") or role == Role.PART and phase not in BESIDE_SOLVING
    return role == Role.PART


def role_of(one: Measurement, phase: str, main_phase: str) -> Role:
    if one.case.study == "limits":
        return Role.LIMIT if phase in LIMITS else Role.MINOR
    if any(fnmatch.fnmatchcase(phase, pattern) for pattern in one.case.judge):
        return Role.MAIN
    seconds = one.seconds(phase)
    on_its_own = is_repeated(one, phase) and (seconds >= LEAST_SECONDS or message_size(phase))
    if on_its_own or phase == main_phase or one.case.command:
        return Role.REPEATED
    return Role.PART if seconds >= LEAST_SHARE * one.longest_seconds else Role.MINOR
