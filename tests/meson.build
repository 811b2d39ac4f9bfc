# cmocka 2 deprecates assertions whose successors cmocka 1 lacks.
cmocka = declare_dependency(
  dependencies: dependency('cmocka'),
  compile_args: '-Wno-deprecated-declarations',
)

foreach source : run_command(list_sources, '*_test.c', 'unit', check: true).stdout().split()
  name = fs.stem(source)
  test(name, executable(name, source, dependencies: [core_dep, cmocka]),
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP', 'CUDA_HOME': toolkit_root},
    workdir: meson.project_source_root(),
    timeout: 300,
  )
endforeach

add_languages('cpp', native: false)
subdir('sampler')
subdir('headers')

# The specs build this for themselves; listed here, it gets our warnings and clang-tidy's flags.
static_library('data_module', 'lua/script/module.c', dependencies: [core_dep, lua_headers])

subdir('fake')
subdir('gpu/corrupt_tape')
subdir('gpu/try')
subdir('fuzz')
