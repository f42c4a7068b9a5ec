# shellcheck shell=bash
# Sourced by scripts/run and scripts/test: installs what this machine lacks, and builds.
# Compilers, MPI and HDF5 that are already there, such as a cluster's modules, are used as they are.

missing_packages=()
missing_modules=()

# need PACKAGES COMMAND...: wants the Debian packages unless the command succeeds.
need() {
    local packages
    read -ra packages <<<"$1"
    "${@:2}" >/dev/null 2>&1 || missing_packages+=("${packages[@]}")
}

# need_modules MODULE...: wants the Python modules, whose distributions have the same names.
need_modules() {
    mapfile -t -O "${#missing_modules[@]}" missing_modules < <(python3 -c '
import importlib.util, sys
for name in sys.argv[1:]:
    if not importlib.util.find_spec(name):
        print(name)' "$@")
}

has_header() {
    local prefixes prefix flags=()
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
    for prefix in "${prefixes[@]}"; do flags+=("-I$prefix/include"); done
    echo "#include <$1>" | "${CC:-cc}" "${flags[@]}" -E -x c - -o /dev/null
}

has_parallel_hdf5() {
    [[ -n ${HDF5_ROOT:-} ]] || command -v h5pcc
}

need_build_tools() {
    need build-essential command -v "${CC:-cc}"
    need cmake command -v cmake
    need ninja-build command -v ninja
    need pkg-config command -v pkg-config
    need "libopenmpi-dev openmpi-bin" command -v mpicc
    need libhdf5-openmpi-dev has_parallel_hdf5
    need zlib1g-dev has_header zlib.h
    need librandom123-dev has_header Random123/philox.h
    need libcmocka-dev has_header cmocka.h
    need "python3 python3-venv" python3 -c 'import ensurepip'
}

need_test_modules() {
    need_modules numpy h5py scipy matplotlib pytest
}

need_cross_tools() {
    need "gcc-aarch64-linux-gnu libc6-dev-arm64-cross" command -v aarch64-linux-gnu-gcc
    need qemu-user command -v qemu-aarch64
    need "libcmocka-dev:arm64 libgomp1:arm64" test -e /usr/lib/aarch64-linux-gnu/libcmocka.so \
        -a -e /usr/lib/aarch64-linux-gnu/libgomp.so.1
}

install_packages() {
    ((${#missing_packages[@]} > 0)) || return 0
    local as_root=(env)
    ((EUID == 0)) || as_root=(sudo --non-interactive env)
    if ! "${as_root[@]}" apt-get --version >/dev/null 2>&1; then
        echo "Quern needs these Debian packages, or your system's equivalents:" >&2
        echo "    sudo apt-get install ${missing_packages[*]}" >&2
        exit 3
    fi
    echo "Installing with apt: ${missing_packages[*]}"
    [[ ${missing_packages[*]} == *:arm64* ]] && "${as_root[@]}" dpkg --add-architecture arm64
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing_packages[@]}" >/dev/null
    missing_packages=()
}

# Into .venv, which sees the system's modules and leaves them alone.
install_modules() {
    ((${#missing_modules[@]} > 0)) || return 0
    echo "Installing with pip into .venv: ${missing_modules[*]}"
    [[ -d .venv ]] || python3 -m venv --system-site-packages .venv
    .venv/bin/python3 -m pip install --quiet --disable-pip-version-check "${missing_modules[@]}"
    missing_modules=()
    hash -r # or the shell goes on using the python3 that it found before
}

# build PRESET CMAKE_OPTION...
build() {
    echo "Building in build/$1"
    cmake --preset "$1" --log-level=WARNING -DQUERN_PYTHON="$(command -v python3)" "${@:2}" >/dev/null
    cmake --build --preset "$1" --parallel "$(nproc)" ${build_target:+--target "$build_target"}
}

PATH=$PWD/.venv/bin:$PATH
