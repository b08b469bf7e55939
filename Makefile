PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo fuzz test

demo: .venv/user
	python -m spacy project run demo projects/textcat $(if $(DATA),--vars.data "$$(realpath "$$DATA")")
	@echo "Open projects/textcat/metrics/report.html"

test: .venv/dev
	ruff check .
	ruff format --check .
	mypy
	OMP_WAIT_POLICY=passive pytest -q -n auto --maxprocesses 4 --dist loadfile

# The property tests at length, on kernels that are compiled with bounds checks.
fuzz: .venv/dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=.venv/checked pytest -q -m hypothesis --hypothesis-profile fuzz

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/user: setup.cfg constraints.txt | .venv/bin/python
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/dev: setup.cfg constraints.txt | .venv/bin/python
	$(BIN)/pip install -q -c constraints.txt -e ".[pretrain,baselines,test]"
	touch $@ .venv/user
