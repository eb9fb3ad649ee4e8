PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The torch release that the shipped checkpoints were trained with.
TORCH ?= torch==2.13.0

# The tests start many processes. Without cached bytecode, each would recompile every library that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-quick lint redis programs install-fast

run: $(VENV)/.run redis
	$(BIN)/greedyq serve $(ARGS)

# The numba kernels are compiled first, once. Many tests wait on leases and time limits, so three run at once.
test: $(VENV)/.test programs
	$(BIN)/python -m greedyq.solvers.warm
	$(BIN)/pytest -n 3 $(ARGS)

# The tests that need no server and no browser.
test-quick: $(VENV)/.test
	$(BIN)/pytest -n auto -m "not slow" $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	PYTHONPATH=src $(BIN)/lint-imports
	$(BIN)/hadolint docker/Dockerfile

# Installs Debian packages if that needs no password.
APT = { as_root=$$([ "$$(id -u)" = 0 ] || echo sudo -n); command -v apt-get >/dev/null \
	&& $$as_root apt-get update -qq && $$as_root apt-get install -qq -y --no-install-recommends $(1); }

redis:
	@command -v redis-server >/dev/null || command -v valkey-server >/dev/null \
	|| { command -v brew >/dev/null && brew install redis; } || $(call APT,redis-server) \
	|| echo "Could not install redis-server: the server will use a slower store, and some tests will be skipped."

# What the tests need. Debian has no geckodriver, so conda-forge's goes in .programs. Tests that need a missing program
# are skipped and listed.
programs: redis
	@command -v chromedriver >/dev/null || $(call APT,chromium chromium-driver) \
	|| echo "Could not install Chromium: the page's tests will be skipped, and listed at the end."
	@command -v firefox-esr >/dev/null || command -v firefox >/dev/null || $(call APT,firefox-esr) \
	|| echo "Could not install Firefox: the page's tests in it will be skipped, and listed at the end."
	@command -v geckodriver >/dev/null || [ -x .programs/bin/geckodriver ] \
	|| micromamba create -q -y -p "$(CURDIR)/.programs" -c conda-forge geckodriver \
	|| echo "Could not install geckodriver, which needs micromamba: the tests in Firefox will be skipped, and listed."
	@command -v nginx >/dev/null || [ -x /usr/sbin/nginx ] || $(call APT,nginx-light) \
	|| echo "Could not install nginx: the tests behind a proxy will be skipped, and listed at the end."

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("greedyq needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml setup.py | $(BIN)/pip
	$(BIN)/pip install -e .
	@touch $@

$(VENV)/.test: pyproject.toml setup.py | $(BIN)/pip
	$(BIN)/pip install --no-compile '$(TORCH)' -e '.[test]'
	@touch $@ $(VENV)/.run

# For CI: uv takes a quarter of pip's time, but reads none of pip's settings.
install-fast: | $(BIN)/pip
	$(BIN)/pip install --no-compile '$(TORCH)' uv
	$(BIN)/uv pip install --python $(BIN)/python -e '.[test,lint]'
	@touch $(VENV)/.run $(VENV)/.test $(VENV)/.lint

$(VENV)/.lint: $(VENV)/.test
	$(BIN)/pip install --no-compile -e '.[lint]'
	@touch $@
