# Cargo features, as in `make test FEATURES=cluster`.
FEATURES ?=
# Options of bench/run.py, as in `make bench BENCH="--only nightly --scale 0.1"`.
BENCH ?=
# Options of conformance/run.py, as in `make conformance CONFORMANCE="--only aiperf --refresh"`.
CONFORMANCE ?=

SHELL := bash
CARGO_FLAGS := --locked $(if $(FEATURES),--features "$(FEATURES)")
INFERLAKE := cargo run --quiet $(CARGO_FLAGS) --
WITH_TOOLS := source scripts/tools.sh &&

.PHONY: run test lint dist bench conformance have-cargo

run: have-cargo
	cargo build $(CARGO_FLAGS)
	$(INFERLAKE) run pipelines/sample.toml
	$(INFERLAKE) sql --lake lake --file pipelines/top-of-frontier.sql

test: have-cargo
	cargo test $(CARGO_FLAGS)

# lint and bench need scripts/install-test-tools to have run.
lint: have-cargo
	cargo fmt --check
	cargo clippy $(CARGO_FLAGS) --all-targets -- -D warnings
	$(WITH_TOOLS) ruff check bench conformance scripts tests
	$(WITH_TOOLS) ruff format --check bench conformance scripts tests
	$(WITH_TOOLS) mypy $(wildcard bench/*.py scripts/*.py)
	$(WITH_TOOLS) mypy $(wildcard conformance/*.py)
	$(WITH_TOOLS) eslint --max-warnings 0 src/report/script/*.js
	$(WITH_TOOLS) tsc --allowJs --checkJs --noEmit --strict --target es2023 src/report/script/*.js
	shellcheck .ci/run scripts/*-dist scripts/install-test-tools scripts/with-test-services scripts/tools.sh
	$(WITH_TOOLS) actionlint .github/workflows/*.yml examples/*/*.yml

dist: have-cargo
	scripts/build-dist $(CARGO_FLAGS)
	scripts/check-dist

bench: have-cargo
	cargo build --release $(CARGO_FLAGS)
	scripts/with-test-services python bench/run.py "$(or $(CARGO_TARGET_DIR),target)/release/inferlake" $(BENCH)

conformance: have-cargo
	cargo build $(CARGO_FLAGS)
	python3 conformance/run.py "$(or $(CARGO_TARGET_DIR),target)/debug/inferlake" $(CONFORMANCE)

have-cargo:
	@command -v cargo >/dev/null || { echo "error: cargo is missing. Install Rust 1.95 or newer: https://rustup.rs" >&2; exit 1; }
