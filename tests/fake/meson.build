# The specs find these beside the executable under test. The fake's copy of the core stays private,
# and its calls to itself do not go through reported.c.
fake_sources = []
foreach source : run_command(list_sources, '*.c', '.', check: true).stdout().split()
  if source != './reported.c' and not source.startswith('./programs/')
    fake_sources += source
  endif
endforeach
fake_cuda = shared_library('fake_cuda', fake_sources,
  c_args: '-Wno-unused-parameter',
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-Bsymbolic-functions'],
  dependencies: core_dep,
  override_options: ['debug=false'], # as the real driver, so its frames are no lines of a program
)

foreach source : run_command(list_sources, '*.c', 'programs', check: true).stdout().split()
  executable(fs.stem(source), source, 'reported.c', link_with: fake_cuda, dependencies: core_dep)
endforeach
