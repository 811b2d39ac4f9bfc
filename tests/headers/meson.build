header_includes = include_directories('runtime', '../sampler', '../../variants')

list_cases = executable('list_cases', 'list_cases.cpp',
  include_directories: header_includes,
  link_with: sampler_host,
)
header_cases = custom_target('cases', output: 'cases.lua', command: list_cases, capture: true)

subject_files = []
foreach number : range(1, 13)
  subject_files += 'subjects@0@.cpp'.format(number)
endforeach

# The embedded files change whenever the generator does.
subjects = custom_target('subjects',
  input: [header_cases, 'write.lua', '../support/needs.lua', embedded_files],
  output: subject_files,
  command: [find_program('lua5.4'), '@INPUT1@', meson.project_source_root(), '@INPUT0@', '@OUTDIR@', 'host'],
)
subjects_library = static_library('subjects', subjects,
  include_directories: header_includes,
  cpp_args: ['-ffp-contract=off', '-Wno-unused', '-Wno-unused-parameter'],
  override_options: ['optimization=0', 'debug=false'],
)

test('headers_test',
  executable('headers_test', 'headers_test.cpp', 'properties.cpp', 'trial.cpp', 'runtime/runtime.cpp',
    include_directories: header_includes,
    cpp_args: ['-ffp-contract=off'],
    link_whole: subjects_library,
    link_with: sampler_host,
    dependencies: cmocka,
  ),
  env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
  workdir: meson.project_source_root(),
  timeout: 300,
)
