# From this folder:
#     foldgen generate points.toml -o subprojects/points
#     meson setup build && ninja -C build && build/points [FILE]
project('points-demo', 'c', meson_version: '>= 1.0.0',
        default_options: ['c_std=c11', 'buildtype=release', 'warning_level=3'])

# With no GPU to build for, a GPU compiler would build for every one. -Dpoints:gpu overrides this.
nvidia = find_program('nvidia-smi', required: false)
has_gpu = (import('fs').exists('/dev/kfd') or
           (nvidia.found() and run_command(nvidia, '-L', check: false).stdout().startswith('GPU')))
generated = subproject('points', default_options: has_gpu ? [] : ['gpu=none'])

executable('points', 'main.c', 'cloud.c', dependencies: generated.get_variable('points_dep'))
