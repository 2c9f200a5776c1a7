# Short names for the usual commands. Meson does the building.

PYTHON ?= python3
BUILD ?= build
# Meson options, such as OPTIONS="-Dgpu=hip -Dhip_archs=gfx942".
OPTIONS ?=

# Runs a command with these Python packages, from .venv if any is missing here.
with = $(PYTHON) tools/with_packages.py $(1) --
# Configures a Meson project, afresh if the options have changed, and builds it.
meson = $(call with,jinja2 meson ninja) sh tools/build.sh $(1) $(2) $(OPTIONS)

# An option for a variable, if that is set.
option = $(if $($(1)),--$(2)="$($(1))")

# Other releases format and warn differently.
LINTERS = ruff==0.17.8 mypy==2.5.0 clang-format==14.0.6 clang-tidy==22.1.8

.PHONY: all demo test fuzz math-errors lint format bench bench-cpu bench-drawn bench-drawn-cpu bench-fused bench-fused-cpu bench-dims bench-dims-cpu bench-rows bench-rows-cpu bench-exact-cpu bench-keys bench-keys-cpu bench-python generated clean

all:
	@$(call meson,.,$(BUILD)/stock)

# Builds an example in a folder. Its spec's name is that of the subproject, which takes the options.
define example
@$(call with,jinja2) python generator/launch.py generate examples/$(1)/$(2).toml -o $(3)/subprojects/$(2)
@cp -p examples/$(1)/*.[ch] examples/$(1)/meson.build $(3)/
@$(call with,jinja2 meson ninja) sh tools/build.sh $(3) $(3)/build $(patsubst -D%,-D$(2):%,$(OPTIONS))
endef

# POINTS is a text file with x, y and z on each line. Make passes it in the environment.
demo:
	$(call example,points,points,$(BUILD)/demo)
	$(call example,group_by,sales,$(BUILD)/group_by)
	@$(BUILD)/demo/build/points $${POINTS:+"$$POINTS"}
	@echo
	@$(BUILD)/group_by/build/group_by

# TESTS narrows the run, such as TESTS="-m gpu" or TESTS="-k errors".
test:
	@$(call with,jinja2 meson ninja pytest pytest-xdist numpy ml_dtypes mpmath hatchling) python -m pytest -q -n auto $(TESTS)

# Random units against the reference, on the CPU and the GPU. docs/testing.md has the variables.
fuzz:
	@PYTHONPATH=generator:tests $(call with,jinja2 pytest) python -m fuzz \
	    $(call option,SEED,seed) $(call option,UNITS,units) $(call option,FIRST,first) \
	    $(call option,ON,on) $(call option,WITHOUT,without) $(call option,CHECKOUT,checkout)

# The errors of the portable functions at many more arguments than the tests try.
math-errors:
	@PYTHONPATH=tests $(call with,pytest numpy mpmath) python -m exact_math $${SAMPLES:-100000}

lint:
	@$(call with,jinja2 $(LINTERS)) python tools/lint.py

format:
	@$(call with,jinja2 $(LINTERS)) python tools/lint.py --fix

# The scoreboard needs an NVIDIA GPU. ONLY is a regular expression over group/name/n.
bench:
	@$(call with,jinja2 meson ninja) python bench/build.py $(BUILD)/bench
	@$(call with,jinja2) python bench/run.py $(BUILD)/bench/libscoreboard.so --only "$${ONLY:-}" --json $(BUILD)/bench/gpu.json

bench-cpu:
	@$(call with,jinja2 meson ninja) sh tools/build.sh . $(BUILD)/bench-cpu -Dgpu=none
	$(CC) -O3 -march=native -fopenmp -shared -fPIC bench/cpu_peers.c -o $(BUILD)/bench-cpu/peers.so
	@$(call with,numpy threadpoolctl) python bench/cpu.py $(BUILD)/bench-cpu/libfoldgen.so $(BUILD)/bench-cpu/peers.so --json $(BUILD)/bench-cpu/cpu.json

# Jobs drawn from SEED, beside CUB and PyTorch. ONLY is a regular expression over their names.
ARCH ?= native
drawn = PYTHONPATH=bench:generator $(call with,jinja2 ninja numpy) python -m drawn $(1) $(BUILD)/drawn-$(1) \
    $(call option,SEED,seed) $(call option,JOBS,jobs) $(call option,ONLY,only)
bench-drawn:
	@$(call drawn,gpu) --arch=$(ARCH)

# The same beside OpenMP loops, on one thread or THREADS.
bench-drawn-cpu:
	@$(call drawn,cpu) $(call option,THREADS,threads)

# Fused passes beside their targets. ONLY is a regular expression over the groups' headings.
generate_into = for spec in $(2); do \
    $(call with,jinja2) python generator/launch.py generate $$spec -o $(1) || exit; done
bench-fused:
	@$(call generate_into,$(BUILD)/fused,examples/cg/cg.toml bench/fused.toml)
	nvcc -O3 -std=c++17 -arch=$(ARCH) -c bench/fused_peer.cu -o $(BUILD)/fused/peer.o
	nvcc -O3 -std=c++17 -arch=$(ARCH) --fmad=false -DFG_WITH_GPU -I$(BUILD)/fused bench/fused.cu \
	    $(BUILD)/fused/*.cu $(BUILD)/fused/*.c $(BUILD)/fused/peer.o -o $(BUILD)/fused/bench
	@$(BUILD)/fused/bench "$${ONLY:-}"

bench-fused-cpu:
	@$(call generate_into,$(BUILD)/fused-cpu,examples/cg/cg.toml bench/fused.toml bench/separate.toml)
	$(CC) -std=c11 -O3 -fopenmp -I$(BUILD)/fused-cpu bench/fused_cpu.c $(BUILD)/fused-cpu/*.c -lm -o $(BUILD)/fused-cpu/bench
	@$(BUILD)/fused-cpu/bench

# Dims beside PyTorch, and on the CPU beside loops and NumPy. ONLY is a regular expression over the jobs' names.
# The GPU's library needs no OpenMP, so it can be built with ARCH=sm_90 on one machine and run on another.
generate_dims = $(call with,jinja2) python generator/launch.py generate bench/dims.toml -o $(1)
bench-dims:
	@$(call generate_dims,$(BUILD)/dims)
	nvcc -O3 -std=c++17 -arch=$(ARCH) --fmad=false -DFG_WITH_GPU -I$(BUILD)/dims -shared -Xcompiler=-fPIC \
	    $(BUILD)/dims/*.cu $(BUILD)/dims/*.c -o $(BUILD)/dims/libdims.so
	@if $(PYTHON) -c 'import torch' 2>/dev/null; then \
	    $(PYTHON) bench/dims.py $(BUILD)/dims/libdims.so --only "$${ONLY:-}" --json $(BUILD)/dims/gpu.json; \
	else echo "Built $(BUILD)/dims/libdims.so. Timing it with bench/dims.py needs PyTorch."; fi

bench-dims-cpu:
	@$(call generate_dims,$(BUILD)/dims-cpu)
	$(CC) -std=c11 -O3 -fopenmp -shared -fPIC -I$(BUILD)/dims-cpu $(BUILD)/dims-cpu/*.c -lm -o $(BUILD)/dims-cpu/libdims.so
	$(CC) -O3 -march=native -fopenmp -shared -fPIC bench/dims_peers.c -o $(BUILD)/dims-cpu/peers.so
	@$(call with,numpy) python bench/dims_cpu.py $(BUILD)/dims-cpu/libdims.so $(BUILD)/dims-cpu/peers.so \
	    --only "$${ONLY:-}" --json $(BUILD)/dims-cpu/cpu.json

# Rows and portable mathematics beside PyTorch, and on the CPU beside NumPy. ONLY and ARCH are as for dims.
ROWS_SPECS = examples/transformer/transformer.toml bench/portable.toml
bench-rows:
	@$(call generate_into,$(BUILD)/rows,$(ROWS_SPECS) bench/vendor.toml)
	nvcc -O3 -std=c++17 -arch=$(ARCH) --fmad=false -DFG_WITH_GPU -I$(BUILD)/rows -shared -Xcompiler=-fPIC \
	    $(BUILD)/rows/*.cu $(BUILD)/rows/*.c -o $(BUILD)/rows/librows.so
	@if $(PYTHON) -c 'import torch' 2>/dev/null; then \
	    $(PYTHON) bench/rows.py $(BUILD)/rows/librows.so --only "$${ONLY:-}" --json $(BUILD)/rows/gpu.json; \
	else echo "Built $(BUILD)/rows/librows.so. Timing it with bench/rows.py needs PyTorch."; fi

bench-rows-cpu:
	@$(call generate_into,$(BUILD)/rows-cpu,$(ROWS_SPECS))
	$(CC) -std=c11 -O3 -fopenmp -shared -fPIC -I$(BUILD)/rows-cpu $(BUILD)/rows-cpu/*.c -lm -o $(BUILD)/rows-cpu/librows.so
	$(CC) -O3 -march=native -shared -fPIC bench/rows_peers.c -lm -o $(BUILD)/rows-cpu/peers.so
	@$(call with,numpy) python bench/rows_cpu.py $(BUILD)/rows-cpu/librows.so $(BUILD)/rows-cpu/peers.so \
	    --only "$${ONLY:-}" --json $(BUILD)/rows-cpu/cpu.json

# The GPU's exact sums are on the scoreboard: make bench ONLY=exact/
bench-exact-cpu:
	@$(call with,jinja2 meson ninja) sh tools/build.sh . $(BUILD)/bench-cpu -Dgpu=none
	@$(call with,numpy) python bench/exact_cpu.py $(BUILD)/bench-cpu/libfoldgen.so

# Prefixes, keys and groups beside CUB and PyTorch, and on the CPU beside NumPy. ONLY and ARCH are as for dims.
bench-keys:
	@$(call generate_into,$(BUILD)/keys,bench/keyed.toml)
	nvcc -O3 -DNDEBUG -std=c++17 -arch=$(ARCH) $(if $(CCCL),-I$(CCCL)) -Xcompiler=-fPIC -c bench/keys_peers.cu -o $(BUILD)/keys/peers.o
	nvcc -O3 -std=c++17 -arch=$(ARCH) --fmad=false -DFG_WITH_GPU -I$(BUILD)/keys -shared -Xcompiler=-fPIC \
	    $(BUILD)/keys/*.cu $(BUILD)/keys/*.c $(BUILD)/keys/peers.o -o $(BUILD)/keys/libkeys.so
	@if $(PYTHON) -c 'import torch' 2>/dev/null; then \
	    $(PYTHON) bench/keys.py $(BUILD)/keys/libkeys.so --only "$${ONLY:-}" --json $(BUILD)/keys/gpu.json; \
	else echo "Built $(BUILD)/keys/libkeys.so. Timing it with bench/keys.py needs PyTorch."; fi

bench-keys-cpu:
	@$(call generate_into,$(BUILD)/keys-cpu,bench/keyed.toml)
	$(CC) -std=c11 -O3 -fopenmp -shared -fPIC -I$(BUILD)/keys-cpu $(BUILD)/keys-cpu/*.c -lm -o $(BUILD)/keys-cpu/libkeys.so
	@$(call with,numpy) python bench/keys_cpu.py $(BUILD)/keys-cpu/libkeys.so

# What the Python module adds to a call, for NumPy and, if this Python has it, PyTorch.
bench-python:
	@$(call with,jinja2) python generator/launch.py build bench/overhead.toml -o $(BUILD)/python
	@PYTHONPATH=$(BUILD)/python $(call with,numpy) python bench/python_calls.py

generated:
	@$(call with,jinja2) python generator/launch.py generate generator/stock.toml -o generated

clean:
	rm -rf $(BUILD)
