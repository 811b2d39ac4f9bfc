list_sources = find_program('list-sources')
lua = find_program('lua5.4')
embed = [lua, files('embed.lua')]

custom_target('result_annotations',
  output: 'result.lua',
  command: [lua, files('annotate-result.lua'), meson.project_source_root()],
  depend_files: files('../lua/texcost/result/schema.lua'),
  capture: true,
  install: true,
  install_dir: get_option('datadir') / 'texcost/lua/meta',
  install_mode: 'rw-r--r--',
)

found = run_command(find_program('find-toolkit'), get_option('toolkit'), check: false)
if found.returncode() != 0
  error('No CUDA Toolkit 12.6 or later, with NVRTC and CUPTI, was found.',
    'Set CUDA_HOME or -Dtoolkit=ROOT, or let ./dev build fetch one.')
endif
toolkit_lines = found.stdout().strip().split('\n')
toolkit_root = toolkit_lines[0]
summary('CUDA Toolkit', toolkit_root)

# Headers only: every CUDA library is loaded at run time. They are searched last, because a conda
# toolkit shares its include folder with its own copies of other libraries.
toolkit_args = ['-idirafter' + meson.current_source_dir() / 'include']
foreach line : toolkit_lines
  if line != toolkit_root
    toolkit_args += '-idirafter' + line
  endif
endforeach
toolkit_dep = declare_dependency(compile_args: toolkit_args)
