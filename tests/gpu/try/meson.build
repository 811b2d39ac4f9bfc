shared_module('texcost-capture', 'blind.c',
  objects: capture_library.extract_all_objects(recursive: false),
  dependencies: core_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete', '-Wl,--wrap=writes_note_call'],
)
