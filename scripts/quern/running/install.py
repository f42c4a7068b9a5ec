"""Where the programs and their decks are."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from quern.errors import QuernError, unknown

PROGRAMS = ("runtime_bench", "gemm_batched", "gram_schmidt", "fem_box", "md_comm", "sparta_scan")


@dataclass(frozen=True)
class Install:
    """An installation prefix or a build folder: both have bin/ and share/quern/inputs/."""

    bin: Path

    @staticmethod
    def find(prefix: Path | None) -> "Install":
        if prefix:
            folder = prefix / "bin"
        elif given := os.environ.get("QUERN_BIN_DIR"):
            folder = Path(given)
        elif found := next(filter(None, map(shutil.which, PROGRAMS)), None):
            folder = Path(found).resolve().parent
        else:
            raise QuernError(
                "Quern's programs are not on PATH; name their install or build folder with --prefix"
            )
        if not folder.is_dir():
            raise QuernError(f"{folder} is not a folder; name an install or build folder")
        return Install(folder.resolve())

    @property
    def inputs(self) -> Path:
        return self.bin.parent / "share/quern/inputs"

    def has(self, program: str) -> bool:
        return bool(shutil.which(self.bin / program))

    def program(self, name: str) -> Path:
        if self.has(name):
            return self.bin / name
        if name in PROGRAMS:
            raise QuernError(f"{self.bin} has no program {name}; build and install it")
        raise QuernError(f"{self.bin}: {unknown('program', name, PROGRAMS)} (the key `program`)")

    @cached_property
    def built_with_cuda(self) -> bool:
        for name in filter(self.has, PROGRAMS):
            reply = subprocess.run([self.bin / name, "--version"], capture_output=True, check=False)
            if reply.returncode:
                said = (reply.stderr.decode(errors="replace").splitlines() or ["no output"])[0]
                raise QuernError(
                    f"cannot ask {name} here whether it has CUDA ({said}); give --backend"
                )
            return b"CUDA: " in reply.stdout and b"CUDA: none" not in reply.stdout
        return False
