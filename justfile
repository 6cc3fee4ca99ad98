# Each recipe is a script, so `just` is optional.

# Run what CI runs
ci: test lint

# Build target/release/khost
build:
    scripts/setup

# Delete a cluster in a simulated account
demo:
    scripts/demo

# Rebuild target/quick/khost with only the named plugins
try *plugins:
    scripts/try {{plugins}}

# Run every test; arguments go to pytest
test *arguments:
    scripts/test {{arguments}}

# Check formatting, lints and types
lint:
    scripts/lint

# Measure the host's own cost; name some of those in docs/performance.md to run only those
bench *names: build
    tests/converge/install-tools
    PYTHONPATH=tests:tests/gce:demo .venv/bin/python tests/bench/bench.py {{names}}

# Make a release archive in dist/
dist:
    scripts/dist
