# `make lab`, `make run` and `make test` need only Go and Python. All that they make goes in build/.

BUILD := $(CURDIR)/build
BIN := $(BUILD)/bin
ENV ?= $(BUILD)/env
CODE_SERVER ?= $(BUILD)/code-server
PYTHON_IN_ENV := "$(ENV)/bin/python"
PYTEST := $(PYTHON_IN_ENV) -m pytest
CLIENT_TESTS := tests/test_*.py
SLOW_GO_TESTS := TestEveryBuiltinKeepsTheLimits
DEVICE ?= cpu
KERNELS ?= 150
GOLANGCI_LINT := v2.15.0
GOVULNCHECK := v1.11.0

# Jupyter reads and writes here, not in the user's own folders.
export JUPYTER_CONFIG_DIR := $(BUILD)/jupyter/config
export JUPYTER_DATA_DIR := $(BUILD)/jupyter/data
export JUPYTER_RUNTIME_DIR := $(BUILD)/jupyter/runtime
export IPYTHONDIR := $(BUILD)/jupyter/ipython
export PYTHONNOUSERSITE := 1
unexport JUPYTER_PATH
# Nor do compiled kernels go in the user's cache.
export ANER_CACHE_DIR := $(BUILD)/cache

# The targets share one environment.
.NOTPARALLEL:
.PHONY: build kernelspec lab run test lint vulncheck clean
.PHONY: test-slow test-kernels test-race test-fuzz test-portable test-gpu test-browser test-vscode test-packaging test-peers
.PHONY: bench dist parity standins gpu-bundle vscode

build:
	CGO_ENABLED=0 go build -trimpath -ldflags=-s -o "$(BIN)/" ./cmd/...

# needs-NAME installs requirements/NAME.txt, and again when any requirement changes.
needs-%: requirements/%.txt
	@cat requirements/* | cmp -s - "$(ENV)/.$*" || \
		{ scripts/python-env "$(ENV)" $< && cat requirements/* >"$(ENV)/.$*"; }

kernelspec: build needs-run
	"$(BIN)/aner-kernel" install --prefix "$(ENV)"

lab: kernelspec needs-lab
	$(PYTHON_IN_ENV) -m jupyterlab $$([ "$$(id -u)" = 0 ] && echo --allow-root) $(LAB_FLAGS) notebooks/tour.ipynb

run: kernelspec
	$(PYTHON_IN_ENV) scripts/run_notebook.py notebooks/tour.ipynb

# With the flags of the programs, these compile each package once for both.
test test-slow: export CGO_ENABLED := 0
test test-slow: export GOFLAGS := $(shell go env GOFLAGS) -trimpath
test: build needs-test
	go test ./... -skip $(SLOW_GO_TESTS)
	$(PYTEST) $(CLIENT_TESTS) -m "not slow"

lint: needs-lint
	go vet -tags standins ./...
	go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT) run
	$(PYTHON_IN_ENV) -m ruff check
	$(PYTHON_IN_ENV) -m ruff format --check
	$(PYTHON_IN_ENV) -m mypy

vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@$(GOVULNCHECK) $(VULNCHECK_FLAGS) ./...

clean:
	rm -rf build dist

# The slower suites. docs/architecture.md says what each one needs.

test-slow: build needs-test
	go test ./session -run $(SLOW_GO_TESTS)
	go test ./internal/editor/lsp -run TestTypingTheExamples -every-prefix
	$(PYTEST) $(CLIENT_TESTS) -m slow

test-kernels:
	go test -count=1 -timeout 0 ./tests/kernels -kernels $(KERNELS) -sanitized $$(($(KERNELS) / 3))

# The packages that are left out are slow under the detector, and their only threads are the CPU back end's.
test-race:
	go test -race -short $$(go list ./... | grep -Ev '(^aner-kernel/nn|tests/parity|aner_gpu_benchmark)$$')

test-fuzz:
	scripts/fuzz

test-portable:
	scripts/test-portable

test-gpu: needs-test
	$(MAKE) -C tests/gpu PYTHON=$(PYTHON_IN_ENV)

test-browser: build needs-browser
	$(PYTEST) tests/browser

test-vscode: export PATH := $(CODE_SERVER)/bin:$(PATH)
test-vscode: build needs-browser
	scripts/code-server-env "$(CODE_SERVER)"
	$(MAKE) -C editors/vscode test package
	$(PYTEST) tests/vscode

test-packaging: build needs-packaging
	$(PYTEST) tests/packaging

test-peers: build needs-peers
	$(PYTEST) tests/peers

bench: build needs-bench
	$(PYTHON_IN_ENV) bench/run.py $(BENCH_FLAGS)

dist: needs-dist
	$(PYTHON_IN_ENV) scripts/dist.py

parity:
	go run ./tests/parity/aner_parity -device $(DEVICE)

standins:
	$(MAKE) -C tests/standins

gpu-bundle:
	scripts/gpu-bundle

vscode:
	$(MAKE) -C editors/vscode package
