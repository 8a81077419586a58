PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
export ORT_DISABLE_TELEMETRY := 1
# Few of PyTorch's modules are ever imported, so Python compiles those as it meets them.
INSTALL := $(BIN)/pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs

demo: $(VENV)/.light
	$(BIN)/textkit read examples/sample.jpg --draw runs/demo

test: $(VENV)/.full
	OMP_NUM_THREADS=1 ORT_INTRA_OP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist worksteal

lint: $(VENV)/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2
	$(BIN)/lint-imports

docs: $(VENV)/.full
	$(BIN)/mkdocs build --strict

$(VENV)/.light: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

# The package states ranges; these are the versions that it is developed and measured with.
$(VENV)/.full: $(VENV)/.light
	$(INSTALL) torch==2.14.1 torchvision==0.29.1
	$(INSTALL) --editable '.[train,dev,docs,heic]'
	touch $@
