project('weather', 'c', meson_version: '>= 1.0.0', default_options: ['buildtype=release'])

# The stock library.
executable('average', 'average.c', dependencies: dependency('foldgen'))

# A spec of our own. `process` takes any number of them.
kernels = subproject('foldgen').get_variable('compile').process('weather.toml')
executable('frost', 'frost.c', kernels, dependencies: dependency('foldgen-runtime'))
