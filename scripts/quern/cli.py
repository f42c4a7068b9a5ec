"""The command line."""

import argparse
import io
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from quern import __version__
from quern.commands import (
    ab,
    accept,
    ceed,
    compare,
    export,
    listing,
    peers,
    report,
    run,
    scale,
    screen,
)
from quern.errors import QuernError
from quern.running.progress import tell

COMMANDS = {
    "run": run,
    "compare": compare,
    "ab": ab,
    "accept": accept,
    "screen": screen,
    "scale": scale,
    "ceed": ceed,
    "peers": peers,
    "report": report,
    "export": export,
    "list": listing,
}

BAD_INPUT = 2
STOPS_BISECT = 128  # `git bisect run` would take any lower status for a verdict on the commit
INTERRUPTED = 130


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: object) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **options)  # type: ignore[arg-type]

    def error(self, message: str) -> NoReturn:
        raise QuernError(f"{message}; see {self.prog} --help")


def _parser() -> Parser:
    parser = Parser(prog="quern", description="Runs Quern's mini-apps, and judges the results.")
    parser.add_argument("--version", action="version", version=f"quern {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.configure(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    return parser


def dispatch(words: Sequence[str]) -> int:
    """Carries out a command line, and gives its exit status."""
    try:
        args = _parser().parse_args(words or ["--help"], argparse.Namespace(words=list(words)))
        return int(COMMANDS[args.command].main(args))
    except QuernError as error:
        tell(f"ERROR: {error}")
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except OSError as error:
        tell(f"ERROR: {error.filename}: {error.strerror}" if error.filename else f"ERROR: {error}")
    except KeyboardInterrupt:
        tell("Interrupted.")
        return INTERRUPTED
    return STOPS_BISECT if words[0] == "ab" else BAD_INPUT


def main() -> int:
    # Schedulers stop a job with these; the launch under way is then ended as by Ctrl-C.
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return dispatch(sys.argv[1:])
