# The version in .python-version if it is installed, else python3. That is resolved outside the
# checkout, since pyenv's shims fail, or select the system's Python, if that version is missing.
PRINT_EXECUTABLE := -c 'import sys; print(sys.executable)'
PYTHON ?= "$(shell python$$(cat .python-version) $(PRINT_EXECUTABLE) 2>/dev/null \
	|| (cd / && python3 $(PRINT_EXECUTABLE)))"
BIN := .venv/bin
SOURCE := algorithms cli filters formats plots plugin
# A strict editable install links each file under build/, where editors and type checkers find it.
# It is renewed when a file comes or goes, which changes its directory's time.
INSTALL := $(BIN)/python -m pip install --quiet --config-settings editable_mode=strict --editable
# The workers use every core, and start many processes, which should find compiled modules.
PYTEST := OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= \
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal
INSTALLED_FROM := pyproject.toml .venv/pyvenv.cfg $(shell find $(SOURCE) -type d ! -name __pycache__)

.PHONY: demo test quick lint generate site bench zip

demo: build/base
	$(BIN)/turboregimes demo --out demo-output

test: build/dev
	$(PYTEST)

quick: build/dev
	$(PYTEST) -m "not slow"

lint: build/dev build/links
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd build/links && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p turboregimes

generate: build/dev
	$(BIN)/python docs/generate.py

site: build/dev build/links
	rm -rf build/manual && mkdir build/manual && cp -r *.md docs examples build/manual
	$(BIN)/mkdocs build --strict --quiet --config-file docs/mkdocs.yml
	@echo "Open build/site/index.html"

bench: build/with-peers
	$(BIN)/python benchmarks/run.py

zip:
	cmake -S . -B build/cmake
	cmake --build build/cmake --target package

# mypy and the API page need the package under its own name, so they get a directory of links.
build/links:
	mkdir -p $@/turboregimes
	for package in $(SOURCE); do ln -sfn ../../../$$package $@/turboregimes/; done

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

build/base: $(INSTALLED_FROM)
	$(INSTALL) .
	touch $@

build/dev: $(INSTALLED_FROM)
	$(INSTALL) ".[dev]"
	touch $@ build/base

build/with-peers: $(INSTALLED_FROM)
	$(INSTALL) ".[bench]"
	touch $@ build/base build/dev
