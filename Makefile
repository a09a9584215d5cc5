# `make run` plays, `make test` runs every test, `make lint` checks the code.

CARGO ?= cargo
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))

# Tests stream real video, so they need optimised code. They share the release build's
# dependencies, and switch the checks on for this workspace's own crates.
CHECKED := --release --locked \
	--config 'profile.release.debug-assertions=true' \
	--config 'profile.release.overflow-checks=true' \
	--config 'profile.release.package."*".debug-assertions=false' \
	--config 'profile.release.package."*".overflow-checks=false'

.PHONY: build run test lint

build:
	@ops/install-packages run
	$(CARGO) build --release --locked

run: build
	@exec $(TARGET)/release/realmcast serve $(ARGS)

test:
	@ops/install-packages test
	@ops/tools install
	@$(MAKE) --no-print-directory node_modules
	$(CARGO) build --workspace --bins --tests $(CHECKED)
	ops/with-postgres ops/with-redis $(CARGO) test --workspace --no-fail-fast $(CHECKED)
	REALMCAST_BIN=$(TARGET)/release/realmcast ops/with-postgres ops/with-redis npm test

lint:
	@ops/install-packages test
	@$(MAKE) --no-print-directory node_modules
	$(CARGO) fmt --all --check
	$(CARGO) fmt --manifest-path loadtest/replicon/Cargo.toml --check
	$(CARGO) clippy --workspace --all-targets --locked -- -D warnings
	npm run --silent lint
	npm run --silent typecheck

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	@touch $@
