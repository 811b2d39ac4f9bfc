# shellcheck shell=bash
# Part of ./dev: the compiler and the libraries from conda-forge, for a machine without root or apt,
# and for the packages that must run on an old system.

GLIBC_VERSION=2.28
CONDA_ENV=$(realpath -m .deps/build)
# Every CUDA 12 and 13 accepts gcc 12. LuaRocks is here for its copies of argparse and dkjson.
CONDA_BUILD=(gcc=12 gxx=12 binutils "sysroot_linux-64=$GLIBC_VERSION" meson ninja pkg-config patchelf
    lua=5.4 lua-luafilesystem luarocks=3.13 elfutils liblzma-devel libpng libtiff zlib xxhash cmocka
    curl libarchive parallel procps-ng)
# An environment cannot be moved, so its place counts too.
CONDA_STATE="$CONDA_ENV: ${CONDA_BUILD[*]}"
conda_is_active=

# Usage: need_build_tools [DEBIAN_PACKAGE...]    Those of the build are implied.
need_build_tools() {
    [[ -z $conda_is_active ]] || return 0
    local packages=("${BUILD_PACKAGES[@]}" "$@")
    case ${TEXCOST_DEPS:-} in
    conda) use_conda ;;
    system) need_packages "${packages[@]}" ;;
    "")
        if [[ -s ${build_dir:?}/conda-packages ]]; then
            use_conda
        elif [[ -z $(missing_packages "${packages[@]}") ]] || can_use_apt; then
            need_packages "${packages[@]}"
        elif conda_client >/dev/null; then
            use_conda
        else
            say "with micromamba, mamba or conda on PATH, this would need neither root nor apt"
            need_packages "${packages[@]}"
            command -v meson >/dev/null || die "there is no meson"
        fi
        ;;
    *) die "TEXCOST_DEPS must be conda or system, not '$TEXCOST_DEPS'" ;;
    esac
}

create_conda_env() {
    conda_install .deps/build "${CONDA_BUILD[@]}" ||
        die "this needs micromamba, mamba or conda on PATH, to take a compiler from conda-forge"
    # The build and the tests use Debian's names.
    ln -s lua "$CONDA_ENV/bin/lua5.4"
    ln -s lua.pc "$CONDA_ENV/lib/pkgconfig/lua5.4.pc"
    mkdir -p "$CONDA_ENV/share/lua/5.4"
    cp "$CONDA_ENV"/share/lua/*/luarocks/vendor/{argparse,dkjson}.lua "$CONDA_ENV/share/lua/5.4"
    echo "$CONDA_STATE" >"$CONDA_ENV/made-for"
}

use_conda() {
    [[ $(uname -m) == x86_64 ]] || die "the build with conda-forge's packages is for x86-64 only"
    [[ $CONDA_ENV != *[[:space:]]* ]] ||
        die "conda-forge's compiler cannot work in a path with a space: move the checkout from $PWD"
    [[ -f $CONDA_ENV/made-for && $(<"$CONDA_ENV/made-for") == "$CONDA_STATE" ]] || create_conda_env

    # Modules and other environments set these, and would mix their libraries into the build.
    unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH \
        PKG_CONFIG_PATH PYTHONHOME PYTHONPATH LUA_PATH LUA_CPATH AR
    export PATH=$CONDA_ENV/bin:$PATH CC=gcc CXX=g++
    conda_is_active=yes
}

# Meson keeps the compiler and the libraries that a build folder was first given.
forget_other_tools() {
    local stamp=$build_dir/conda-packages wanted=${conda_is_active:+$CONDA_STATE}
    [[ $(cat "$stamp" 2>/dev/null) != "$wanted" ]] || return 0
    rm -rf "$build_dir"/{build.ninja,meson-private}
    mkdir -p "$build_dir"
    printf %s "$wanted" >"$stamp"
}

apt_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | sed -n 1p
}

# conda-forge has no busted, so Debian's packages of it are unpacked, which needs no root.
need_busted() {
    command -v chromium >/dev/null || say "there is no chromium, so the tests in a browser will be skipped"
    [[ -x $CONDA_ENV/bin/busted ]] && return
    local mirror=${DEBIAN_MIRROR:-$(apt_mirror)} folder=$PWD/.deps/busted sum file
    [[ -n $mirror ]] || die "the tests need busted, which conda-forge lacks. To take it from Debian,
set DEBIAN_MIRROR to the address of a Debian mirror (the folder that holds pool/)."
    say "unpacking busted from $mirror into $CONDA_ENV"
    rm -rf "$folder"
    mkdir -p "$folder"
    while read -r sum file; do
        curl --fail --silent --show-error --location --output "$folder/package.deb" \
            "${mirror%/}/pool/main/l/${file%%_*}/$file" || die "$mirror did not give $file"
        [[ $(sha256sum <"$folder/package.deb") == "$sum  -" ]] ||
            die "$file from $mirror does not have the checksum in tools/busted.sha256"
        bsdtar -xOf "$folder/package.deb" 'data.tar.*' | bsdtar -xf - -C "$folder"
    done <tools/busted.sha256
    cp -RL "$folder/usr/share/lua/5.4" "$CONDA_ENV/share/lua"
    cp -RL "$folder/usr/lib/x86_64-linux-gnu/lua/5.4" "$CONDA_ENV/lib/lua"
    cp "$folder/usr/bin/busted" "$CONDA_ENV/bin"
    rm -rf "$folder"
}
