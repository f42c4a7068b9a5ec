"""A kernel's declaration and its definition cannot disagree."""

import re
import shutil
import subprocess

import pytest

from runtime.testing.fixtures import ROOT, bin_dir

DECLARATIONS = {
    "for": "QN_DECLARE_KERNEL(NAME);",
    "sum": "QN_DECLARE_REDUCE(NAME, qn_sum_f64);",
    "max": "QN_DECLARE_REDUCE(NAME, qn_max_f64);",
    "scan": "QN_DECLARE_SCAN(NAME, qn_sum_f64);",
    "maxscan": "QN_DECLARE_SCAN(NAME, qn_max_f64);",
}
DEFINITIONS = [
    ("for", "QN_KERNEL(NAME, k, i) {}"),
    ("for", "QN_TEAM_KERNEL(NAME, k, team) {}"),
    ("sum", "QN_REDUCE_KERNEL(NAME, k, i, v, qn_sum_f64) {}"),
    ("max", "QN_SIMD_REDUCE_KERNEL_2D(NAME, k, i, j, v, qn_max_f64) {}"),
    ("max", "QN_TEAM_REDUCE_KERNEL(NAME, k, team, v, qn_max_f64) {}"),
    ("min", "QN_REDUCE_KERNEL(NAME, k, i, v, qn_min_f64) {}"),
    ("scan", "QN_SCAN_KERNEL(NAME, k, i, v, last, qn_sum_f64) {}"),
]
HEADER = "#include <quern/quern.h>\n"
ARGUMENTS = "typedef struct { double x; } NAME_args;\n"


def cached(name):
    cache = (bin_dir().parent / "CMakeCache.txt").read_text()
    return re.search(f"^{name}:.*?=(.*)$", cache, re.MULTILINE)[1]


def compile_with(compiler, *arguments):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    includes = [f"-I{ROOT}/runtime/include", f"-I{bin_dir().parent}/include"]
    return subprocess.run(
        [compiler, *includes, *arguments], capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    ("compiler", "suffix", "flags"),
    [
        ("gcc", "c", "-fsyntax-only"),
        ("clang", "c", "-fsyntax-only -ferror-limit=0"),
        ("nvcc", "cu", "-std=c++17 -ptx -o /dev/null"),
    ],
)
def test_just_the_pairs_that_disagree_do_not_compile(tmp_path, compiler, suffix, flags):
    text, wrong = HEADER, set()
    for declared, declaration in DECLARATIONS.items():
        for number, (defined, definition) in enumerate(DEFINITIONS):
            name = f"{declared}{number}"
            text += f"{ARGUMENTS}{declaration}\n{definition}\n".replace("NAME", name)
            wrong |= {name} if declared != defined else set()
    source = tmp_path / f"kernels.{suffix}"
    source.write_text(text)
    done = compile_with(compiler, *flags.split(), source)
    assert done.returncode != 0
    refused = re.findall(r"error.*qn_kind_of_(\w+)", done.stderr)
    if compiler == "clang":  # it names the types and the line, but not the typedef
        lines = re.findall(r"kernels.c:(\d+):\d+: error", done.stderr)
        refused = [re.search(r"\((\w+)", text.splitlines()[int(n) - 1])[1] for n in lines]
    assert set(refused) == wrong


@pytest.mark.parametrize(
    ("old", "new", "stage", "message"),
    [
        ("", "", None, ""),
        ("qn_sum_f64", "qn_max_f64", "link", "total_reduce_by_qn_max_f64"),
        ("QN_DECLARE_REDUCE", "QN_DECLARE_SCAN", "link", "total_scan_by_qn_sum_f64"),
        ("double x;", "double other, x;", "run", "arguments of 16 bytes"),
    ],
)
def test_a_file_with_a_declaration_of_its_own_must_agree_too(tmp_path, old, new, stage, message):
    declaration = (HEADER + ARGUMENTS + DECLARATIONS["sum"]).replace("NAME", "total")
    (tmp_path / "kernel.c").write_text(
        declaration + "QN_REDUCE_KERNEL(total, k, i, sum, qn_sum_f64) { *sum += k->x; }\n"
    )
    (tmp_path / "main.c").write_text(
        "#include <stdio.h>\n"
        + declaration.replace(old, new)
        + "int main(void) { qn_exec *exec; double sum;\n"
        "if (qn_exec_create(&(qn_exec_options){.backend = QN_BACKEND_SERIAL}, &exec)) return 2;\n"
        "if (qn_reduce(exec, total, 3, &sum, .x = 2) == QN_OK) return sum != 6;\n"
        "return puts(qn_error_message()) >= 0; }\n"
    )
    build = bin_dir().parent
    libraries = [*build.rglob("libquern_core.a"), "-fopenmp", "-lm", "-ldl", "-lpthread"]
    if re.search("QN_HAVE_CUDA 1", (build / "include/quern/config.h").read_text()):
        libraries += [cached("CUDA_cudart_static_LIBRARY"), "-lrt", "-lstdc++"]
    sources = [tmp_path / "kernel.c", tmp_path / "main.c", "-o", tmp_path / "program"]
    done = compile_with(cached("CMAKE_C_COMPILER"), "-DQN_HOST_ONLY", *sources, *libraries)
    if stage != "link":
        assert done.returncode == 0, done.stderr
        done = subprocess.run([tmp_path / "program"], capture_output=True, text=True, check=False)
    assert (done.returncode == 0) == (stage is None)
    assert message in done.stdout + done.stderr
