# shellcheck shell=bash
# Part of ./dev: runs the targets of tests/fuzz/ under libFuzzer, ASan and UBSan.

FUZZ_TARGETS=(ptx marks cubin result npy nifti nrrd metaimage tiff netpbm unnamed)
FUZZ_SECONDS=600

# Usage: build_fuzzer TARGET FILE
build_fuzzer() {
    local sources
    if [[ -f tests/fuzz/$1.lua ]]; then
        read -ra sources < <(pkg-config --cflags --libs lua5.4 libpng zlib)
        sources+=(harness/bind/{data,readers,values}.c harness/data/*.c
            harness/base/{arena,error,file,library,process,span}.c)
        sources+=(tests/fuzz/script.c "-DFUZZ_SCRIPT=\"tests/fuzz/$1.lua\"")
    else
        sources=("tests/fuzz/$1.c" harness/{cubin,ptx,rewrite,trace}/*.c harness/base/{arena,demangle,error,file,span,text}.c)
    fi
    clang -std=c11 -D_GNU_SOURCE -g -O1 -fsanitize=fuzzer,address,undefined \
        -fno-sanitize-recover=all -I. -Iharness "${sources[@]}" -o "$2"
}

# Usage: run_fuzzer TARGET SECONDS
run_fuzzer() {
    local folder=${build_dir:?}-fuzz/$1
    mkdir -p "$folder/corpus"
    build_fuzzer "$1" "$folder/fuzzer"
    say "fuzzing $1 for $2 s"
    "$folder/fuzzer" -max_total_time="$2" -timeout=30 -max_len=16384 -verbosity=0 \
        -print_final_stats=1 -artifact_prefix="$folder/" "$folder/corpus" "tests/fuzz/corpus/$1" ||
        die "$1 failed. Mend the fault, and keep the input in tests/fuzz/corpus/$1/."
}

# Usage: dev_fuzz [TARGET] [SECONDS]
dev_fuzz() {
    local argument target targets=("${FUZZ_TARGETS[@]}") seconds=$FUZZ_SECONDS
    for argument; do
        if [[ $argument =~ ^[1-9][0-9]*$ ]]; then
            seconds=$argument
        elif [[ " ${FUZZ_TARGETS[*]} " == *" $argument "* ]]; then
            targets=("$argument")
        else
            usage_error "fuzz takes a target and a number of seconds, not '$argument'"
        fi
    done
    need_packages "${BUILD_PACKAGES[@]}" "${FUZZ_PACKAGES[@]}"
    for target in "${targets[@]}"; do
        run_fuzzer "$target" "$seconds"
    done
}
