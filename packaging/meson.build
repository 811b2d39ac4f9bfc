root = meson.project_source_root()
datadir = get_option('datadir')
texcost_datadir = datadir / 'texcost'
docdir = datadir / 'doc/texcost'

# The tarball and the conda package have the prefix /, as they may be put anywhere.
shown_docdir = get_option('prefix') == '/' ? docdir : get_option('prefix') / docdir

custom_target('manual_page',
  output: 'texcost.1',
  command: [lua, files('manual-page.lua'), texcost, shown_docdir],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
  install_mode: 'rw-r--r--',
)

# Each shell's file name and folder. The executable writes them from its own command line.
completions = {
  'bash': ['texcost', 'bash-completion/completions'],
  'zsh': ['_texcost', 'zsh/site-functions'],
  'fish': ['texcost.fish', 'fish/vendor_completions.d'],
}
foreach shell, file : completions
  custom_target(shell + '_completions',
    output: file[0],
    command: [texcost, 'completions', shell],
    capture: true,
    install: true,
    install_dir: datadir / file[1],
    install_mode: 'rw-r--r--',
  )
endforeach

# For editors only: the executable runs its own embedded copy. The annotations of the public module
# name types from the others, so they all go.
install_subdir(root / 'lua', install_dir: texcost_datadir)
install_subdir(root / 'samples', install_dir: texcost_datadir)
install_data(root / 'LICENSE', root / 'NOTICE', install_dir: docdir)
install_subdir(root / 'docs', install_dir: docdir, strip_directory: true)
