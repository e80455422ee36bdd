project('squares', 'c', default_options: ['warning_level=2', 'werror=true'])
add_project_arguments('-DDOCA_ALLOW_EXPERIMENTAL_API', language: 'c')

dpa = dependency('doca-dpa')
dpacc = find_program('dpacc', dirs: '/opt/mellanox/doca/tools')

kernels = custom_target(
  'kernels',
  input: 'kernels.c',
  output: 'kernels.a',
  command: [
    dpacc, '@INPUT@', '-o', '@OUTPUT@',
    '--app-name=squares_app', '-mcpu=nv-dpa-bf3', '-hostcc=gcc', '--devicecc-options=-O2',
    '-I' + dpa.get_variable('includedir'),
    '-device-libs=-L' + dpa.get_variable('libdir') + ' -ldoca_dpa_dev -ldoca_dpa_dev_comm',
  ],
)

executable(
  'squares',
  'host.c',
  kernels,
  dependencies: [dpa, dependency('doca-argp'), dependency('doca-common'), dependency('libflexio')],
)
