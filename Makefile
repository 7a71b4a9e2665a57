PYTHON ?= python3
PACKAGES ?= ./...
TOOLS := .tools
LINTER := $(TOOLS)/golangci-lint
VENV := $(TOOLS)/venv/bin

.PHONY: build test test-full test-kafka cover lint bench bench-quick bench-limits dist

build:
	go build -o build/transom ./cmd/transom

# The Go tests also run Python's, and set up the environments that they need.
test:
	go test -timeout 25m $(TESTFLAGS) $(PACKAGES)

test-full:
	TRANSOM_TEST_FULL=1 go test -tags full -timeout 120m -count 1 $(TESTFLAGS) ./...

# The Kafka tests again, on a real broker and a real S3 server. It needs Java 17, Maven and micromamba.
test-kafka: $(TOOLS)/kafka $(TOOLS)/s3
	TRANSOM_TEST_SERVERS=real go test -timeout 30m -count 1 $(TESTFLAGS) ./tests/kafka

cover: $(TOOLS)/coverage
	PYTHONPATH="$(CURDIR)/$<" $(PYTHON) tests/cover/run.py $(TESTFLAGS) ./...

lint: $(LINTER) $(VENV)/ruff
	$(LINTER) run ./...
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy

bench: $(TOOLS)/kafka
	$(PYTHON) tests/bench/run.py --write docs/performance.md

bench-quick:
	$(PYTHON) tests/bench/run.py --quick

bench-limits:
	$(PYTHON) tests/bench/proportion.py

# The wheel carries the command, for the GOOS and GOARCH in the environment.
dist: $(VENV)/ruff
	$(VENV)/python python/build_wheel.py dist

$(LINTER):
	GOBIN="$(CURDIR)/$(TOOLS)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(VENV)/ruff:
	$(PYTHON) -m venv $(TOOLS)/venv
	$(VENV)/pip install --quiet --disable-pip-version-check 'mypy==2.5.0' numpy wheel types-grpcio types-protobuf 'ruff==0.17.8'

# A folder with nothing else in it, since it goes on the import path of every worker.
$(TOOLS)/coverage:
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --target $@ 'coverage==7.10.7'

$(TOOLS)/kafka:
	mvn --quiet --batch-mode --file tests/internal/servers/pom.xml dependency:copy-dependencies -DoutputDirectory="$(CURDIR)/$@.partial"
	mv $@.partial $@

$(TOOLS)/s3:
	micromamba create --quiet --yes --prefix "$(CURDIR)/$@" --channel conda-forge seaweedfs
