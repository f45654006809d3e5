bin := "target/peers/venv/bin"

# List these recipes
default:
    @just --list

# Run the tests that need only Rust and git
test:
    cargo test
    cargo test --manifest-path plugins/Cargo.toml

# Test against a real Ollama and the official MCP clients (needs python3, npm, curl and micromamba)
test-real: peers
    cargo build
    {{ bin }}/pytest -q -s tests/real

# Give each test of random input new seeds for that many seconds; name tests to run only those
fuzz seconds="600" *names="fuzz:: random_paths random_edits random_calls random_changes mutated_source git_applies agree_with_git_on":
    cargo build --release
    FUZZ_SECONDS={{ seconds }} TOOLPEN_BINARY="$PWD/target/release/toolpen" cargo test -- --show-output {{ names }}

# Install the last commit from git and from its package, and test both binaries
test-install *flags: peers
    scripts/test-install {{ flags }}

# Compile the components into host/builtin, adding the Wasm target if it is missing
build-plugins:
    scripts/build-plugins

# Compile the parsers into host/builtin/grammars, installing a C compiler for Wasm; name grammars to build only those
build-grammars *names:
    scripts/build-grammars {{ names }}

# Build the components again, and test them unless they are the committed ones, byte for byte
test-rebuilt:
    scripts/test-rebuilt

# Fail if host/builtin was not built from the present plugins/, wit/ and grammars/
check-builtin:
    @test "$(scripts/fingerprint)" = "$(cat host/builtin/fingerprint)" || { echo "host/builtin is stale: run 'just build-plugins', or 'just build-grammars'" >&2; exit 1; }

# Check formatting, lints and types in every language
lint: peers
    cargo fmt --check
    cargo fmt --check --all --manifest-path plugins/Cargo.toml
    cargo clippy --all-targets -- --deny warnings
    cargo clippy --all-targets --manifest-path plugins/Cargo.toml -- --deny warnings
    {{ bin }}/ruff check
    {{ bin }}/ruff format --check bench tests host peers/*.py plugins/examples
    {{ bin }}/mypy --strict --ignore-missing-imports --cache-dir target/mypy bench host/capabilities/search/semble peers/*.py
    {{ bin }}/mypy --strict --ignore-missing-imports --allow-subclassing-any --cache-dir target/mypy plugins/examples/csv-summary
    {{ bin }}/shellcheck .ci/run scripts/*
    peers/node_modules/.bin/eslint --config peers/eslint.config.js peers plugins/examples
    peers/node_modules/.bin/tsc --noEmit --allowJs --checkJs --strict --target es2023 --module nodenext plugins/examples/json-value/plugin.js peers/plugin-imports.d.ts

# Format the Rust and Python sources
format: peers
    cargo fmt
    cargo fmt --all --manifest-path plugins/Cargo.toml
    {{ bin }}/ruff format bench tests host peers/*.py plugins/examples

# Time toolpen beside its peers; name benchmarks to run only those
bench *names: peers
    cargo build --release
    {{ bin }}/python bench/run.py {{ names }}

[private]
peers:
    @scripts/install-peers
