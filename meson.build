project('texcost', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'warning_level=3', 'buildtype=debugoptimized'],
)

fs = import('fs')
cc = meson.get_compiler('c')

# The harness relies on GNU extensions (__typeof__, function pointers from dlsym) on purpose.
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DTEXCOST_VERSION="@0@"'.format(meson.project_version()),
  '-Wno-pedantic', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes',
  language: 'c',
)

subdir('tools')
subdir('harness')

# Lua's archive alone is static: `static: true` on the dependency would take libm with it.
lua_headers = dependency('lua5.4').partial_dependency(compile_args: true).as_system()
lua_archive = cc.find_library('lua5.4', static: true, required: false)
if not lua_archive.found() # conda-forge has only the shared library
  lua_archive = dependency('lua5.4').as_system()
endif

# Lua's API is exported so that an experiment can require a C module.
texcost = executable('texcost', main_sources,
  dependencies: [core_dep, lua_headers, lua_archive],
  link_args: '-Wl,--export-dynamic-symbol=lua*',
  install: true,
)

# `texcost capture` looks for this beside the executable, and in ../lib/texcost. It goes into other
# people's programs, so it exports nothing but its entries, and needs only the C library.
capture_library = shared_module('texcost-capture', capture_sources,
  dependencies: core_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,--as-needed', '-Wl,-z,nodelete', '-static-libgcc'],
  install: true,
  install_dir: 'lib/texcost',
)

subdir('packaging')
if get_option('tests')
  subdir('tests')
endif
