# shellcheck shell=bash
# Part of ./dev: the three packages. Each holds what `meson install` gives, and the tarball and the
# conda package hold the very same files. Each command prints the path of its package.

DIST=$PWD/dist

release_version() {
    sed -n "s/^  version: '\(.*\)',$/\1/p" meson.build
}

# Leaves in $tree an installation that runs from any folder, and asks the system only for glibc.
build_portable() {
    build_dir+=-portable
    tree=$build_dir/texcost-$(release_version)
    use_conda
    # With CUDA 12's headers, the build asks the driver for nothing that CUDA 12 lacks.
    tools/find-toolkit "$PWD/.deps/cuda" >/dev/null || conda_install .deps/cuda "${CONDA_TOOLKIT[@]}"
    export CUDA_HOME=$PWD/.deps/cuda
    configure --prefix=/ -Db_pie=true -Dremember_toolkit=false -Dtests=false
    compile
    rm -rf "$tree"
    meson install -C "$build_dir" --no-rebuild --quiet --destdir "$tree" >/dev/null
    python packaging/bundle.py "$CONDA_ENV" "$tree"
    chmod -R u=rwX,go=rX "$tree"
    packaging/check-binaries "$tree" "$GLIBC_VERSION" >&2
    TEXCOST_CACHE_DIR=$build_dir/cache "$tree/bin/texcost" run --dry-run \
        "$tree/share/texcost/samples/trilinear/experiment.lua" >/dev/null
    mkdir -p "$DIST"
}

dev_tarball() {
    local tree archive
    build_portable
    archive=$DIST/${tree##*/}-linux-x86_64.tar.gz
    tar --create --gzip --file "$archive" --sort=name --owner=0 --group=0 --numeric-owner \
        --directory "$build_dir" "${tree##*/}"
    echo "$archive"
}

dev_conda() {
    local tree
    build_portable
    need_conda_program rattler-build rattler-build
    # The index would keep the checksum of an earlier package with the same name.
    rm -rf "$DIST/conda"
    TEXCOST_TREE=$tree TEXCOST_VERSION=$(release_version) TEXCOST_GLIBC=$GLIBC_VERSION \
        rattler-build build --recipe packaging/conda/recipe.yaml --channel conda-forge \
        --output-dir "$DIST/conda" --no-include-recipe --log-style plain --quiet >&2
    chmod -R go+rX "$DIST/conda"
    say "to install it: conda create -n texcost -c file://$DIST/conda -c conda-forge texcost"
    echo "$DIST/conda/linux-64/texcost-$(release_version)-0.conda"
}

dev_deb() {
    need_packages "${BUILD_PACKAGES[@]}" "${DEB_PACKAGES[@]}"
    need_toolkit
    local package
    package=$(packaging/build-deb "$build_dir-deb" "$(release_version)")
    mkdir -p "$DIST"
    cp "$package" "$DIST"
    echo "$DIST/${package##*/}"
}
