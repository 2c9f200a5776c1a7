project('foldgen', 'c', version: '1.0.0', license: 'Apache-2.0', meson_version: '>= 1.0.0',
        default_options: ['c_std=c11', 'buildtype=release', 'warning_level=3'])

top_level = not meson.is_subproject()

subdir('generated/foldgen')

# That folder has only the headers that the stock library uses. A parent's specs may need any.
foldgen_runtime_dep = declare_dependency(dependencies: foldgen_runtime_dep,
                                         include_directories: 'runtime')
if foldgen_gpu != 'none'
  foldgen_gpu_command += '-I' + (meson.current_source_dir() / 'runtime')
endif

# ---- The stock library ----

stock_sources = files('generated/stock.c')
if foldgen_gpu != 'none'
  stock_sources += custom_target(
    input: 'generated/stock_gpu.cu', output: 'stock_gpu.o', depfile: 'stock_gpu.d',
    command: foldgen_gpu_command + foldgen_gpu_files,
  )
endif

if top_level
  stock = both_libraries(
    'foldgen', stock_sources, foldgen_runtime_sources,
    dependencies: foldgen_base_dep,
    c_args: foldgen_c_args,
    gnu_symbol_visibility: 'hidden',
    link_args: cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
    version: meson.project_version(),
    install: true,
  )
  foldgen_dep = declare_dependency(link_with: stock, dependencies: foldgen_base_dep)
else
  # A parent builds these kernels only if it links them, and has one runtime for all its specs.
  stock = static_library('foldgen', stock_sources, dependencies: foldgen_runtime_dep, pic: true,
                         c_args: foldgen_c_args, override_options: foldgen_c_options,
                         build_by_default: false)
  foldgen_dep = declare_dependency(link_with: stock, dependencies: foldgen_runtime_dep)
endif
meson.override_dependency('foldgen', foldgen_dep)
meson.override_dependency('foldgen-runtime', foldgen_runtime_dep)

subdir('generator')

if top_level
  install_subdir('include/foldgen', install_dir: get_option('includedir'))
  install_subdir('runtime/foldgen', install_dir: get_option('includedir'))
  install_headers('generated/foldgen/core/limits.h', subdir: 'foldgen/core')
  install_headers('generated/stock.h', 'generated/stock_mpi.h', subdir: 'foldgen/stock')
  import('pkgconfig').generate(
    stock.get_shared_lib(),
    description: 'Reduce and transform functions for GPUs and CPUs',
    subdirs: ['.', 'foldgen/stock'],
    extra_cflags: foldgen_defines,
  )
endif
