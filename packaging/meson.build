root = meson.project_source_root()
datadir = get_option('datadir')
texcost_datadir = datadir / 'texcost'

install_man(configure_file(
  input: 'texcost.1.in',
  output: 'texcost.1',
  configuration: {
    'VERSION': meson.project_version(),
    'DATADIR': get_option('prefix') / texcost_datadir,
  },
))

install_data('completions/texcost.bash',
  rename: 'texcost', install_dir: datadir / 'bash-completion/completions')
install_data('completions/_texcost', install_dir: datadir / 'zsh/site-functions')
install_data('completions/texcost.fish', install_dir: datadir / 'fish/vendor_completions.d')

# For editors only: the executable runs its own embedded copy. The annotations of the public module
# name types from the others, so they all go.
install_subdir(root / 'lua', install_dir: texcost_datadir)
install_subdir(root / 'samples', install_dir: texcost_datadir)
install_data(root / 'LICENSE', root / 'NOTICE', install_dir: datadir / 'doc/texcost')
