PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test

demo: .venv/user
	python -m spacy project run demo projects/textcat $(if $(DATA),--vars.data "$$(realpath "$$DATA")")
	@echo "Open projects/textcat/metrics/report.html"

test: .venv/dev
	ruff check .
	ruff format --check .
	mypy
	pytest -q

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/user: setup.cfg constraints.txt | .venv/bin/python
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/dev: setup.cfg constraints.txt | .venv/bin/python
	$(BIN)/pip install -q -c constraints.txt -e ".[pretrain,baselines,test]"
	touch $@ .venv/user
