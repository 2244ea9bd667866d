# `make lab`, `make run` and `make test` need only Go and Python. All that they make goes in build/.

BUILD := $(CURDIR)/build
BIN := $(BUILD)/bin
ENV ?= $(BUILD)/env
PYTHON_IN_ENV := "$(ENV)/bin/python"
GOLANGCI_LINT := v2.15.0

# Jupyter reads and writes here, not in the user's own folders.
export JUPYTER_CONFIG_DIR := $(BUILD)/jupyter/config
export JUPYTER_DATA_DIR := $(BUILD)/jupyter/data
export JUPYTER_RUNTIME_DIR := $(BUILD)/jupyter/runtime
export PYTHONNOUSERSITE := 1
unexport JUPYTER_PATH

.PHONY: build kernelspec lab run test lint clean

build:
	CGO_ENABLED=0 go build -o "$(BIN)/" ./cmd/...

# needs-NAME installs requirements/NAME.txt, once for each change to that file.
needs-%: requirements/%.txt
	@cmp -s $< "$(ENV)/.$*" || { scripts/python-env "$(ENV)" $< && cp $< "$(ENV)/.$*"; }

kernelspec: build needs-run
	"$(BIN)/aner-kernel" install --prefix "$(ENV)"

lab: kernelspec needs-lab
	$(PYTHON_IN_ENV) -m jupyterlab $$([ "$$(id -u)" = 0 ] && echo --allow-root) $(LAB_FLAGS) notebooks/tour.ipynb

run: kernelspec
	$(PYTHON_IN_ENV) scripts/run_notebook.py notebooks/tour.ipynb

test: build needs-test
	go test ./...
	$(PYTHON_IN_ENV) -m pytest -m "not slow"

lint: needs-lint needs-test
	go vet ./...
	go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT) run
	$(PYTHON_IN_ENV) -m ruff check
	$(PYTHON_IN_ENV) -m ruff format --check
	$(PYTHON_IN_ENV) -m mypy

clean:
	rm -rf build dist
