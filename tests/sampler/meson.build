sampler_test = executable('sampler_test', 'sampler_test.cpp', 'host.cpp', 'matrix.cpp',
  include_directories: include_directories('../../variants'),
  # The recording's coordinates must come out bit for bit on every processor.
  cpp_args: ['-ffp-contract=off'],
  dependencies: cmocka,
)

test('sampler_test', sampler_test,
  env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
  workdir: meson.project_source_root(),
  timeout: 300,
)
