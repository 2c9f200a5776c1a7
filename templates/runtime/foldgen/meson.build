# Finds the toolchains, and builds the runtime. Meson has no HIP language, and its CUDA language
# links libstdc++, so the GPU compiler runs as a custom command. This file sets:
#
#   foldgen_gpu          'cuda', 'hip' or 'none'
#   foldgen_gpu_command  the GPU compiler and its flags, to which foldgen_gpu_files are added
#   foldgen_c_args, foldgen_c_options   keep generated C exact and fast, whatever a parent's flags
#   foldgen_base_dep     what generated C is compiled and linked with, the runtime apart
#   foldgen_runtime_sources, foldgen_runtime_dep

cc = meson.get_compiler('c')
foldgen_root = meson.current_source_dir() / '..'
foldgen_gpu = get_option('gpu')
foldgen_c_args = cc.get_supported_arguments('-fno-fast-math', '-ffp-contract=off')
foldgen_c_options = ['c_std=c11', 'optimization=3']

known_archs = {
  'cuda': ['sm_70', 'sm_75', 'sm_80', 'sm_86', 'sm_89', 'sm_90', 'sm_100', 'sm_120'],
  'hip': ['gfx908', 'gfx90a', 'gfx942', 'gfx950', 'gfx1030', 'gfx1100', 'gfx1151', 'gfx1201'],
}

# ---- The GPUs of this machine ----

present = {'cuda': [], 'hip': []}
if foldgen_gpu != 'none' and not meson.is_cross_build()
  found = []
  query = find_program('nvidia-smi', required: false)
  if query.found()
    answer = run_command(query, '--query-gpu=compute_cap', '--format=csv,noheader', check: false)
    foreach version : answer.returncode() == 0 ? answer.stdout().split() : []
      found += 'sm_' + version.replace('.', '')
    endforeach
  endif
  present += {'cuda': found}

  found = []
  query = find_program('amdgpu-arch', '/opt/rocm/llvm/bin/amdgpu-arch', 'rocm_agent_enumerator',
                       required: false)
  if query.found()
    answer = run_command(query, check: false)
    foreach name : answer.returncode() == 0 ? answer.stdout().split() : []
      found += name.startswith('gfx') and name != 'gfx000' ? [name] : []
    endforeach
  endif
  present += {'hip': found}
endif

# ---- The compiler ----

if foldgen_gpu != 'none' and get_option('gpu_compiler') != ''
  gpu_compiler = find_program(get_option('gpu_compiler'))
  if foldgen_gpu == 'auto'
    foldgen_gpu = get_option('gpu_compiler').split('/')[-1].contains('nvcc') ? 'cuda' : 'hip'
  endif
elif foldgen_gpu != 'none'
  compilers = {
    'cuda': find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: foldgen_gpu == 'cuda'),
    'hip': find_program('hipcc', '/opt/rocm/bin/hipcc', required: foldgen_gpu == 'hip'),
  }
  if foldgen_gpu == 'auto'
    only_amd = present['hip'].length() > 0 and present['cuda'].length() == 0
    if compilers['hip'].found() and (only_amd or not compilers['cuda'].found())
      foldgen_gpu = 'hip'
    else
      foldgen_gpu = compilers['cuda'].found() ? 'cuda' : 'none'
    endif
  endif
  gpu_compiler = compilers.get(foldgen_gpu, '')
endif

include_args = []
foreach folder : get_option('include_dirs')
  include_args += '-I' + (meson.project_source_root() / folder)
endforeach

link_deps = [
  cc.find_library('m', required: false),
  dependency('openmp', language: 'c', required: get_option('openmp')),
]
foldgen_gpu_command = []
foldgen_gpu_files = ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']
foldgen_archs = []

if foldgen_gpu != 'none'
  # Kernels are optimised in every build type: unoptimised, their arrays leave the registers.
  foldgen_gpu_command = [gpu_compiler.full_path(), '-O3', '-DFG_WITH_GPU', '-I' + foldgen_root]
  host_flags = ['-fPIC', '-fvisibility=hidden', '-fno-exceptions', '-fno-threadsafe-statics']
  if foldgen_gpu == 'cuda'
    foldgen_gpu_command += ['--fmad=false', '-Xcompiler=' + ','.join(host_flags)]
  else
    foldgen_gpu_command += ['-x', 'hip', '-std=c++17', '-ffp-contract=off', '-Wno-c++11-narrowing',
                            '-fno-gpu-flush-denormals-to-zero'] + host_flags
  endif
  foldgen_gpu_command += include_args + get_option('gpu_args')

  # ---- The architectures ----

  option = foldgen_gpu == 'cuda' ? 'nvidia_archs' : 'hip_archs'
  wanted = get_option(option)

  # Meson reserves option names that start with cuda_, and ignores them in silence. So that
  # -Dcuda_archs does what it says, it is read from the command line where Meson allows that.
  if meson.version().version_compare('>= 1.1.0')
    given = meson.build_options().replace(', ', ',').replace('\'', '').replace('"', '')
    foreach word : foldgen_gpu == 'cuda' and wanted == ['auto'] ? given.split() : []
      if word.startswith('-Dcuda_archs=') or word.contains(':cuda_archs=')
        wanted = word.split('=')[1].replace('[', '').replace(']', '').split(',')
      endif
    endforeach
  endif

  foreach entry : wanted
    name = entry.strip()
    if name == 'auto'
      name = present[foldgen_gpu].length() > 0 ? 'native' : 'all'
    endif
    if name == 'native' and present[foldgen_gpu].length() == 0
      error('@0@ has native, but this machine has no such GPU: list them, as in -D@0@=@1@'.format(
        option, known_archs[foldgen_gpu][2]))
    endif
    if foldgen_gpu == 'cuda' and name not in ['native', 'all'] and not name.startswith('sm_')
      name = 'sm_' + name.replace('.', '')
    endif
    groups = {'native': present[foldgen_gpu], 'all': known_archs[foldgen_gpu]}
    foreach arch : groups.get(name, [name])
      probe = foldgen_gpu == 'cuda' ? ['--dryrun', '-arch=' + arch] : ['-###', '--offload-arch=' + arch]
      answer = run_command(foldgen_gpu_command, probe, '-c', foldgen_root / 'fg_runtime_gpu.cu',
                           check: false)
      if answer.returncode() == 0 and not answer.stderr().contains('error: ')
        foldgen_archs += arch in foldgen_archs ? [] : [arch]
        toolchain_report = answer.stderr()
      elif name == 'all'
        message('@0@ cannot build for @1@, which is left out'.format(foldgen_gpu_command[0], arch))
      else
        error('@0@ has @1@, which the compiler refuses:\n@2@'.format(
          option, arch, answer.stderr().substring(0, 600)))
      endif
    endforeach
  endforeach
  if foldgen_archs.length() == 0
    error('@0@ leaves no architecture to build: check the compiler, or set -Dgpu=none'.format(option))
  endif

  # ---- The vendor's runtime ----

  if foldgen_gpu == 'cuda'
    newest = 0
    foreach arch : foldgen_archs
      number = arch.substring(3)
      foldgen_gpu_command += '-gencode=arch=compute_@0@,code=sm_@0@'.format(number)
      number = number.replace('a', '').replace('f', '').to_int()
      newest = number > newest ? number : newest
    endforeach
    # The driver translates PTX for GPUs that are newer than this build.
    foldgen_gpu_command += '-gencode=arch=compute_@0@,code=compute_@0@'.format(newest)

    library_dirs = []
    foreach part : toolchain_report.split('"')
      library_dirs += part.startswith('-L/') ? [part.substring(2)] : []
    endforeach
    link_deps += [
      cc.find_library('cudart_static', dirs: library_dirs),
      cc.find_library('dl', required: false),
      cc.find_library('rt', required: false),
      dependency('threads'),
    ]
  else
    foreach arch : foldgen_archs
      foldgen_gpu_command += '--offload-arch=' + arch
    endforeach
    beside = import('fs').parent(gpu_compiler.full_path())
    link_deps += cc.find_library('amdhip64',
                                 dirs: [beside / '../lib', beside / '../../lib', '/opt/rocm/lib'])
  endif
endif

foldgen_defines = foldgen_gpu == 'none' ? [] : ['-DFG_WITH_GPU']
foldgen_base_dep = declare_dependency(
  compile_args: foldgen_defines + include_args,
  include_directories: include_directories('..'),
  dependencies: link_deps,
)

foldgen_runtime_sources = files('../fg_runtime.c')
if foldgen_gpu != 'none'
  foldgen_runtime_sources += custom_target(
    input: '../fg_runtime_gpu.cu', output: 'fg_runtime_gpu.o', depfile: 'fg_runtime_gpu.d',
    command: foldgen_gpu_command + foldgen_gpu_files,
  )
endif
# An output folder that is built alone has nothing else to ask for the runtime.
foldgen_runtime = static_library(
  'foldgen-runtime', foldgen_runtime_sources, dependencies: foldgen_base_dep, pic: true,
  c_args: foldgen_c_args, override_options: foldgen_c_options,
  build_by_default: meson.project_name() == 'foldgen-output',
)
foldgen_runtime_dep = declare_dependency(link_with: foldgen_runtime, dependencies: foldgen_base_dep)

summary({'back end': foldgen_gpu, 'architectures': ' '.join(foldgen_archs)}, section: 'GPU')
