# shellcheck shell=bash disable=SC2034
# Part of ./dev: installs what is missing, and says so first.

BUILD_PACKAGES=(build-essential meson ninja-build pkg-config lua5.4 liblua5.4-dev lua-argparse
    lua-dkjson lua-filesystem libdw-dev libpng-dev libtiff-dev zlib1g-dev
    libxxhash-dev libcmocka-dev)
FUZZ_PACKAGES=(clang libclang-rt-dev)
TEST_PACKAGES=(git lua-busted parallel procps chromium)
LINT_PACKAGES=(git clang-format clang-tidy lua-check shellcheck)
DEB_PACKAGES=(debhelper)

# CUDA 12's machine code loads on the drivers of both 12 and 13.
CONDA_TOOLKIT=(cuda-version=12.9 cuda-nvcc-impl cuda-nvrtc-dev cuda-cupti-dev cuda-cudart-dev)
# conda-forge's stylua parses only Lua 5.1, so this is its author's build.
NPM_STYLUA=@johnnymorganz/stylua-bin@2.5.2

say() {
    echo "dev: $*" >&2
}

die() {
    say "$@"
    exit 1
}

# Prints those of the Debian packages that are not installed; without dpkg, that is all of them.
missing_packages() {
    local package
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            echo "$package"
    done
}

# A cluster has sudo, but not for its users.
can_use_apt() {
    command -v apt-get >/dev/null || return
    ((EUID == 0)) && return
    command -v sudo >/dev/null || return
    [[ " $(id -Gn) " =~ \ (sudo|admin|wheel)\  ]] || sudo -n -l apt-get >/dev/null 2>&1
}

need_packages() {
    local missing as_root=()
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]} > 0)) || return 0
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian or Ubuntu, so install the equivalents of these yourself: $*"
        return
    fi
    can_use_apt || die "as root, run: apt-get install ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    say "installing with apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints the path of one, or fails.
conda_client() {
    local client
    # After `conda init` or `micromamba shell init`, only these variables may lead to the program.
    for client in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
        command -v "$client" && return
    done
    return 1
}

# Usage: conda_install FOLDER PACKAGE...    Fails if there is no conda client.
conda_install() {
    local prefix client
    prefix=$(realpath -m "$1")
    shift
    client=$(conda_client) || return
    say "installing from conda-forge into $prefix: $*"
    rm -rf "$prefix"
    "$client" create --yes --quiet --prefix "$prefix" --override-channels \
        --channel conda-forge "$@" >&2 || die "$client could not install $*"
}

# Exports CUDA_HOME, so that the build, the tests and the executable agree on the toolkit.
need_toolkit() {
    local found
    if ! found=$(tools/find-toolkit || tools/find-toolkit "$PWD/.deps/cuda"); then
        conda_install .deps/cuda "${CONDA_TOOLKIT[@]}" || die "no CUDA Toolkit was found.
Install NVIDIA's CUDA Toolkit 12.6 or later, with NVRTC and CUPTI (the package cuda-toolkit of
NVIDIA's apt repository), and set CUDA_HOME if it is not in /usr/local/cuda.
Or install micromamba, mamba or conda, and run this again to take it from conda-forge."
        found=$(tools/find-toolkit "$PWD/.deps/cuda") || die ".deps/cuda lacks the toolkit's headers"
    fi
    export CUDA_HOME=${found%%$'\n'*}
}

# Usage: need_conda_program PROGRAM PACKAGE
need_conda_program() {
    PATH=$PATH:$PWD/.deps/$2/bin
    command -v "$1" >/dev/null || conda_install ".deps/$2" "$2" ||
        die "$1 is needed. Put it on PATH, or install micromamba, mamba or conda."
}

# Usage: want_cuda_tool PROGRAM    The tests look in these two places.
want_cuda_tool() {
    [[ -x $CUDA_HOME/bin/$1 || -x .deps/cuda-$1/bin/$1 ]] ||
        (conda_install ".deps/cuda-$1" "cuda-$1") ||
        say "there is no $1, so the tests that need it will be skipped"
}

need_stylua() {
    PATH=$PWD/.deps/bin:$PATH
    [[ -x .deps/bin/stylua ]] && return
    need_conda_program npm nodejs
    say "installing from npm into $PWD/.deps/stylua: $NPM_STYLUA"
    npm install --no-audit --no-fund --ignore-scripts --prefix .deps/stylua "$NPM_STYLUA" >&2
    mkdir -p .deps/bin
    ln -sfr .deps/stylua/node_modules/@johnnymorganz/stylua-bin-linux-*/stylua .deps/bin/stylua
}
