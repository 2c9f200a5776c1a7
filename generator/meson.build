# What a parent project compiles its own specs with:
#
#   foldgen = subproject('foldgen')
#   executable('app', 'app.c', foldgen.get_variable('compile').process('demo.toml'),
#              dependencies: dependency('foldgen-runtime'))

launcher = find_program('launch.py')
meson.override_find_program('foldgen', launcher)

outputs = ['@BASENAME@.h', '@BASENAME@_shims.h', '@BASENAME@_device.h', '@BASENAME@_mpi.h',
           '@BASENAME@.c']
outputs += foldgen_gpu == 'none' ? [] : ['@BASENAME@_gpu.o']
compile = generator(
  launcher,
  output: outputs,
  depfile: '@BASENAME@.foldgen.d',
  arguments: ['compile', '@INPUT@', '--beside', '@OUTPUT0@', '--depfile', '@DEPFILE@', '@EXTRA_ARGS@',
              '--'] + foldgen_gpu_command,
)

if top_level
  # The launcher finds the package from its own place, so the prefix can be moved.
  home = get_option('datadir') / 'foldgen'
  caches = []
  foreach folder : ['.', 'read', 'model', 'plan', 'emit', 'commands', 'commands/check',
                    'commands/tune']
    caches += folder == '.' ? '__pycache__' : folder / '__pycache__'
  endforeach
  install_subdir('foldgen', install_dir: home / 'generator', exclude_directories: caches)
  install_subdir('../runtime', install_dir: home)
  install_subdir('../templates', install_dir: home)
  install_subdir('../include', install_dir: home)
  install_data('launch.py', install_dir: home / 'generator', install_mode: 'rwxr-xr-x')
  up = []
  foreach _ : get_option('bindir').split('/')
    up += '..'
  endforeach
  install_symlink('foldgen', install_dir: get_option('bindir'),
                  pointing_to: '/'.join(up) / home / 'generator/launch.py')
endif
