# `make run` plays, `make test` runs every test, `make lint` checks the code, and `make package`
# builds a Debian package.

CARGO ?= cargo
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))

.PHONY: build run package test lint

build:
	@ops/install-packages run
	$(CARGO) build --release --locked

run: build
	@exec $(TARGET)/release/realmcast serve $(ARGS)

package: build
	@ops/package $(TARGET)/release/realmcast $(TARGET)

test:
	@ops/install-packages test
	@ops/tools install
	@$(MAKE) --no-print-directory node_modules
	$(CARGO) build --workspace --bins --tests --locked
	ops/with-postgres ops/with-redis $(CARGO) test --workspace --no-fail-fast --locked
	REALMCAST_BIN=$(TARGET)/debug/realmcast ops/with-postgres ops/with-redis npm test

lint:
	@ops/install-packages lint
	@$(MAKE) --no-print-directory node_modules
	$(CARGO) fmt --all --check
	$(CARGO) fmt --manifest-path crates/bench/replicon/Cargo.toml --check
	$(CARGO) clippy --workspace --all-targets --locked -- -D warnings
	@# Its build treats every warning as an error.
	ops/with-fake-nvidia true
	npm run --silent lint
	npm run --silent typecheck

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	@touch $@
