# The front door. Each target installs what it lacks and then runs CMake. docs/building.md has the details.
BUILD ?= build
PREFIX ?= $(HOME)/.local
JOBS ?= $(shell nproc)
CMAKE_ARGS ?=
BENCH_ARGS ?=
TORCH ?= 2.13
PYTHON ?= python3
export PYTHON

# tools/provide makes .venv only if $(PYTHON) lacks something. The library finds NVRTC there through PATH.
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export TRANSOM_COMMAND := $(abspath $(BUILD))/transom
python = $$(test -x .venv/bin/python && echo .venv/bin/python || echo $(PYTHON))

# A new build uses Ninja if that is installed, and needs GoogleTest only once the tests are asked for.
first_time = $$(test -e $(BUILD)/CMakeCache.txt || \
	echo -DTRANSOM_BUILD_TESTS=OFF $$(command -v ninja >/dev/null && echo -GNinja))
configure = cmake -S . -B $(BUILD) $(first_time) $(CMAKE_ARGS)
with_python = -DTRANSOM_BUILD_PYTHON=ON -DPython_EXECUTABLE=$$($(python) -c 'import sys; print(sys.executable)')
compile = cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all python demo classics test frameworks test-frameworks test-hip bench lint wheels docs install clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

all:
	@tools/provide build
	@$(configure)
	@$(compile) --target transom_products transom_workbench

python: all
	@tools/provide module
	@$(configure) $(with_python)
	@$(compile) --target transom_python

demo: all
	@tools/provide python gpu
	@$(python) examples/demo.py $(BUILD)

classics: all
	@tools/provide python gpu
	@$(python) examples/classics.py $(BUILD)

test:
	@tools/provide build test
	@$(configure) -DTRANSOM_BUILD_TESTS=ON $(with_python)
	@$(compile)
	cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure --no-tests=error
	$(python) -m pytest --numprocesses $(JOBS) --dist loadgroup

frameworks:
	@tools/provide torch-$(TORCH)

test-frameworks: python frameworks
	TRANSOM_TEST_NEEDS='torch jax' .frameworks/torch-$(TORCH)/bin/python -m pytest -k 'torch or jax' \
		tests/python tests/mpi

test-hip:
	@tools/provide build test hip
	@$(configure) -DTRANSOM_BUILD_TESTS=ON
	@$(compile)
	cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure --no-tests=error --tests-regex 'Hip|Rocm|gfx'
	$(python) -m pytest tests/hip tests/package/test_gpu_examples.py

bench: python
	@tools/provide bench gpu
	@$(python) bench/compare.py --build $(BUILD) $(BENCH_ARGS)

lint:
	@tools/provide build test lint
	@$(configure) -DTRANSOM_BUILD_TESTS=ON $(with_python)
	@$(python) tools/lint.py $(BUILD)

wheels:
	@tools/build-wheels

docs:
	@tools/provide docs
	@NO_MKDOCS_2_WARNING=1 $(python) tools/build_site.py $(BUILD)

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

clean:
	if test -e $(BUILD)/CMakeCache.txt; then rm -r $(BUILD); fi
