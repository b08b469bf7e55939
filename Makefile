PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: test

test: .venv/dev
	ruff check .
	ruff format --check .
	mypy
	pytest -q

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/dev: setup.cfg constraints.txt | .venv/bin/python
	$(BIN)/pip install -q -c constraints.txt -e ".[pretrain,baselines,test]"
	touch $@
