core_folders = [
  'base', 'builds', 'case', 'compile', 'cubin', 'data', 'driver', 'judge', 'kernel', 'measure', 'ptx',
  'rewrite', 'trace',
]
core_sources = run_command(list_sources, '*.c', core_folders, check: true).stdout().split()
main_sources = run_command(list_sources, '*.c', 'bind', 'main.c', check: true).stdout().split()
capture_sources = files(run_command(list_sources, '*.c', 'capture', check: true).stdout().split())

embedded_files = custom_target('embedded_files',
  output: 'embedded_files.c',
  depfile: 'embedded_files.d',
  command: [embed, meson.project_source_root(), '@OUTPUT@', '@DEPFILE@'],
)

core_needs = [
  toolkit_dep,
  dependency('libdw'),
  dependency('libpng'),
  dependency('libtiff-4').partial_dependency(compile_args: true), # loaded at run time
  dependency('zlib'),
  # These two are static, so that the injected library brings only the C library into a program.
  dependency('libxxhash', static: true),
  cc.find_library('supc++', static: true), # for __cxa_demangle
  dependency('threads'),
  cc.find_library('dl'),
  cc.find_library('m'),
]

remembered_toolkit = get_option('remember_toolkit') ? toolkit_root : ''
core = static_library('texcost', core_sources, embedded_files,
  include_directories: '..', # for variants/block.h
  c_args: '-DTEXCOST_BUILD_TOOLKIT="@0@"'.format(remembered_toolkit),
  dependencies: core_needs,
)
core_dep = declare_dependency(link_with: core, include_directories: ['.', '..'], dependencies: core_needs)

main_sources = files(main_sources)
