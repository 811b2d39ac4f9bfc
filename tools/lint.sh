# shellcheck shell=bash
# Part of ./dev: the formatters and the static checks.

CHECKS=(layers clang-format stylua luacheck shellcheck ruff lua-language-server cuda-warnings clang-tidy)
C_FILES='\.(c|h|cu|cuh|cpp|hpp)$'
LUA_FILES='\.lua$'
PYTHON_FILES='\.py$'
lint_paths=(.)

# Usage: on_files REGEX COMMAND...
# Runs the command on the matching files under lint_paths, leaving out what git ignores.
on_files() {
    local file files=()
    while IFS= read -rd '' file; do
        if [[ $file =~ $1 && -f $file ]]; then
            files+=("$file")
        fi
    done < <(git ls-files -z --cached --others --exclude-standard -- "${lint_paths[@]}")
    ((${#files[@]} == 0)) || "${@:2}" "${files[@]}"
}

check_layers() {
    lua5.4 tools/layers.lua .
}

check_clang-format() {
    on_files "$C_FILES" clang-format --dry-run --Werror
}

check_stylua() {
    on_files "$LUA_FILES" stylua --check
}

check_luacheck() {
    on_files "$LUA_FILES" luacheck --quiet
}

check_shellcheck() {
    local scripts
    mapfile -t scripts < <(git grep --untracked -lE '^#(!.*sh$| shellcheck shell=)')
    shellcheck --external-sources "${scripts[@]}"
}

check_ruff() {
    on_files "$PYTHON_FILES" ruff check --quiet && on_files "$PYTHON_FILES" ruff format --quiet --check
}

check_cuda-warnings() {
    need_toolkit
    tools/check-bodies
}

# The result's annotations are generated. .luarc.json finds them in build/, which may be elsewhere.
check_lua-language-server() {
    local folder=${build_dir:?}/luals
    mkdir -p "$folder/library"
    lua5.4 tools/annotate-result.lua . >"$folder/library/result.lua" || return
    sed "s|build/tools|$folder/library|" .luarc.json >"$folder/luarc.json"
    lua-language-server --check=lua --checklevel=Warning --configpath="$folder/luarc.json" \
        --logpath="$folder" --metapath="$folder/meta"
}

tidy_in_parallel() {
    printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet -p "$build_dir" 2>&1 |
        sed '/^[0-9]* warnings\? generated\.$/d'
}

check_clang-tidy() {
    on_files '^(harness|tests)/.*\.(c|cpp)$' tidy_in_parallel
}

dev_lint() {
    local check checks=("$@") failed=()
    (($# > 0)) || checks=("${CHECKS[@]}")
    for check in "${checks[@]}"; do
        [[ " ${CHECKS[*]} " == *" $check "* ]] || usage_error "there is no check '$check'"
    done
    need_packages "${BUILD_PACKAGES[@]}" "${LINT_PACKAGES[@]}"
    need_stylua
    need_conda_program lua-language-server lua-language-server
    need_conda_program ruff ruff
    git rev-parse --git-dir >/dev/null || die "lint needs a git checkout"
    if [[ ${checks[*]} == *clang-tidy* ]]; then
        configure
    fi
    for check in "${checks[@]}"; do
        say "$check"
        "check_$check" || failed+=("$check")
    done
    ((${#failed[@]} == 0)) || die "lint failed: ${failed[*]}"
    say "lint passed"
}

# Usage: dev_format FOLDER [PATH...]    The paths are relative to the folder.
dev_format() {
    if (($# > 1)); then
        mapfile -t lint_paths < <(cd "$1" && realpath -e -- "${@:2}")
        ((${#lint_paths[@]} == $# - 1)) || usage_error "format needs paths that exist"
    fi
    need_packages "${LINT_PACKAGES[@]}"
    need_stylua
    need_conda_program ruff ruff
    on_files "$PYTHON_FILES" ruff format --quiet
    on_files "$C_FILES" clang-format -i
    on_files "$LUA_FILES" stylua
}
