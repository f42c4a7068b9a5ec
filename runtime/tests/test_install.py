"""Quern as another project meets it: installed, packaged or fetched."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from runtime.testing.fixtures import ROOT, bin_dir
from runtime.testing.programs import DEFAULT_ENVIRONMENT, Runner

TUTORIAL = ROOT / "runtime/examples/tutorial"
PROGRAMS = ["gemm_batched", "gram_schmidt", "fem_box", "md_comm", "sparta_scan", "runtime_bench"]

USERS = {
    "gemm": """#include <quern/gemm.h>
        int main(void) {
            qn_exec *exec;
            const qn_gemm none = {0};
            return qn_exec_create(NULL, &exec) || qn_gemm_batched(exec, &none, QN_GEMM_TUNED);
        }""",
    "qr": """#include <quern/qr.h>
        #include <quern/quern.h>
        int main(void) {
            qn_exec *exec;
            qn_comm *comm;
            qn_qr *qr;
            qn_f64_2d a, r;
            const qn_exec_options serial = {.backend = QN_BACKEND_SERIAL};
            if (qn_comm_start(NULL, NULL, &comm) || qn_exec_create(&serial, &exec) ||
                qn_qr_create(exec, comm, 2, 1, QN_QR_TUNED, &qr) ||
                qn_qr_matrix_create(exec, "a", 2, 1, &a) ||
                qn_view_create(exec, &r, "r", QN_HOST, 1, 1)) return 1;
            a.data[0] = 3, a.data[1] = 4;
            if (qn_qr_factor(qr, QN_QR_MGS, a, r, NULL)) return 1;
            qn_comm_finish(comm);
            return r.data[0] != 5;
        }""",
}


def call(*command, status=0, cwd=None, env=None):
    settings = {**DEFAULT_ENVIRONMENT, **os.environ, **(env or {})}
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, cwd=cwd, env=settings
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def cached(name, folder=None):
    cache = ((folder or bin_dir().parent) / "CMakeCache.txt").read_text()
    return re.search(f"^{name}:.*?=(.*)$", cache, re.MULTILINE)[1]


def build(source, folder, *options):
    compiler = f"-DCMAKE_C_COMPILER={cached('CMAKE_C_COMPILER')}"
    call("cmake", "-GNinja", "-S", source, "-B", folder, compiler, *options)
    call("cmake", "--build", folder)
    return folder


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Unpacked from CPack's archive, so that it is not where it was installed."""
    folder = tmp_path_factory.mktemp("package")
    call("cpack", "--config", bin_dir().parent / "CPackConfig.cmake", "-B", folder)
    (archive,) = folder.glob("*.tar.gz")
    shutil.rmtree(folder / "_CPack_Packages")
    call("tar", "-xf", archive, cwd=folder)
    return folder / archive.name.removesuffix(".tar.gz")


@pytest.fixture(scope="module")
def tutorial(prefix, tmp_path_factory):
    return build(TUTORIAL, tmp_path_factory.mktemp("tutorial"), f"-DCMAKE_PREFIX_PATH={prefix}")


@pytest.fixture(scope="module")
def pkg_config(prefix):
    (file,) = prefix.rglob("quern.pc")
    path = {"PKG_CONFIG_PATH": str(file.parent)}
    return lambda what, package="quern": shlex.split(call("pkg-config", what, package, env=path))


def test_the_tutorials_triad_runs(tutorial, backend):
    assert call(tutorial / "triad", backend) == f"{backend}: the sum is 7000\n"


@pytest.mark.parametrize("ranks", [2, 5])
def test_the_tutorials_rod_cools(run, tutorial, backend, ranks):
    outside = Runner(tutorial, run.launcher, run.folder)
    deck = "run 3 9\nrun 101 50\nrun 3 2 ring\nrun 101 50 ring\n"
    result = outside("heat", deck, ranks=ranks, backend=backend)
    assert len(result.lines("CHECK error")) == 4


def test_an_outside_project_takes_the_mpi_that_built_quern(prefix, tmp_path):
    other = tmp_path / "other/bin/mpicc"
    other.parent.mkdir(parents=True)
    other.symlink_to(cached("MPI_C_COMPILER"))
    folders = f"-DCMAKE_PREFIX_PATH={prefix};{tmp_path / 'other'}"
    compiler = f"-DCMAKE_C_COMPILER={cached('CMAKE_C_COMPILER')}"
    call("cmake", "-GNinja", "-S", TUTORIAL, "-B", tmp_path / "build", compiler, folders)
    assert cached("MPI_C_COMPILER", tmp_path / "build") == cached("MPI_C_COMPILER")


def test_the_tutorial_shows_the_code_that_is_compiled():
    def squeezed(text):
        return " ".join(text.split())

    sources = squeezed("".join(path.read_text() for path in TUTORIAL.iterdir()))
    blocks = re.findall(
        r"```(?:c|cmake)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL
    )
    assert len(blocks) > 5
    for block in blocks:
        assert squeezed(block) in sources


def test_the_core_and_gemm_need_neither_mpi_nor_hdf5(prefix, tmp_path):
    project = shutil.copytree(TUTORIAL, tmp_path / "project")
    (project / "empty.c").write_text(USERS["gemm"])
    with (project / "CMakeLists.txt").open("a") as lists:
        lists.write("add_executable(empty empty.c)\ntarget_link_libraries(empty Quern::gemm)\n")
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("MPI", "HDF5")]
    built = build(project, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}", *hidden)
    assert not (built / "heat").exists()
    assert not re.search("mpi|hdf5", call("ldd", built / "triad"))
    call(built / "empty")


def test_qr_needs_no_hdf5(prefix, tmp_path):
    (tmp_path / "user.c").write_text(USERS["qr"])
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(user C)\n"
        "find_package(Quern REQUIRED COMPONENTS qr)\n"
        "add_executable(user user.c)\ntarget_link_libraries(user Quern::qr)\n"
    )
    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON"
    built = build(tmp_path, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}", hidden)
    assert "hdf5" not in call("ldd", built / "user")
    call(built / "user")


@pytest.mark.parametrize("library", USERS)
def test_pkg_config_serves_the_libraries(pkg_config, tmp_path, library):
    (tmp_path / "user.c").write_text(USERS[library])
    flags = [
        flag for what in ("--cflags", "--libs") for flag in pkg_config(what, f"quern-{library}")
    ]
    call(cached("CMAKE_C_COMPILER"), "user.c", "-o", "user", *flags, cwd=tmp_path)
    call(tmp_path / "user")


def test_pkg_config_serves_the_host(pkg_config, tmp_path):
    program = tmp_path / "triad"
    flags = [*pkg_config("--cflags"), *pkg_config("--libs")]
    call(cached("CMAKE_C_COMPILER"), "-O2", TUTORIAL / "triad.c", "-o", program, *flags)
    assert call(program, "openmp") == "openmp: the sum is 7000\n"
    assert "needs the serial or openmp back end" in call(program, "check", status=1)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_fetchcontent_builds_the_core(tmp_path):
    project = shutil.copytree(TUTORIAL, tmp_path / "project")
    commit = call("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    fetch = (
        "include(FetchContent)\n"
        f"FetchContent_Declare(Quern GIT_REPOSITORY {ROOT.as_uri()} GIT_TAG {commit})\n"
        "FetchContent_MakeAvailable(Quern)"
    )
    lists = project / "CMakeLists.txt"
    lists.write_text(lists.read_text().replace("find_package(Quern REQUIRED)", fetch))
    assert "7000" in call(build(project, tmp_path / "build") / "triad", "check")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(("language", "standard"), [("c", "c11"), ("c++", "c++17")])
def test_headers_compile_alone_as_c_and_together_as_cpp(prefix, compiler, language, standard):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    headers = sorted((prefix / "include/quern").glob("*.h"))
    assert {"quern.h", "gemm.h", "qr.h"} <= {header.name for header in headers}
    includes = [f"-I{prefix}/include", "-idirafter", cached("QUERN_RANDOM123_INCLUDE_DIR")]
    flags = ["-fsyntax-only", "-fopenmp-simd", "-Wall", "-Wextra", "-Werror", f"-std={standard}"]
    if language == "c++":
        headers = [*(f"-include{header}" for header in headers), os.devnull]
    call(compiler, *flags, "-Wno-unused-function", *includes, "-x", language, *headers)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (".s = 3", ".scale = 3"),
        (".a = a,", ".a = a.ro,"),
        (".s = 3", ".s = b"),
        ("double sum;", "float sum;"),
        ("qn_at(k->a, i) = ", "qn_at(k->b, i) = "),
        ("qn_at(k->a, i) = ", "qn_at(k->a, i, 0) = "),
    ],
)
def test_a_wrong_launch_does_not_compile(pkg_config, tmp_path, right, wrong):
    source = (TUTORIAL / "triad.c").read_text()
    assert right in source
    (tmp_path / "wrong.c").write_text(source.replace(right, wrong))
    flags = ["-fsyntax-only", *pkg_config("--cflags")]
    assert "error" in call(cached("CMAKE_C_COMPILER"), *flags, tmp_path / "wrong.c", status=1)


def test_an_install_stands_without_the_checkout(prefix, tmp_path):
    assert not [path for path in prefix.rglob("*") if path.is_symlink()]
    for text in (*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")):
        assert f"{ROOT}/" not in text.read_text()
    for program in PROGRAMS:
        assert f"{ROOT}/" not in call("ldd", prefix / "bin" / program)
    assert f"{ROOT}/" not in (prefix / "bin/quern").read_text()
    driver = [sys.executable, prefix / "bin/quern", "run", "--suite", "smoke", "--no-limits"]
    printed = call(*driver, "--repeats", 1, "--no-bind", "--out", "results", cwd=tmp_path)
    assert "All passed" in printed
    assert f"{ROOT}/" not in (tmp_path / "results/quern.json").read_text()
