project('user', 'c', default_options: ['c_std=c11', 'warning_level=3', 'werror=true'])
executable('user', 'main.c', dependencies: subproject('small').get_variable('small_dep'))
