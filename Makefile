# Test tools that no system package provides are installed here.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/doorseal-dev
export PATH := $(TOOLS)/bin:$(PATH)
export CGO_ENABLED := 0

.PHONY: build test fuzz lint cross release tools generate bench bench-start bench-detection bench-watch

build:
	go build -o bin/ ./cmd/...

# These only repeat, thousands of times, what other tests do under the race detector, which would make them take minutes.
BULK := TestABadArchive|TestFilesAsPeople|TestReformatting|TestAChangeOfMeaning|TestAByteOf|TestGitGives|TestATrailFits

test: export DOORSEAL_TEST_STRICT := 1
test: lint cross
	go test -vet=off -run '$(BULK)' ./internal/gate ./internal/advisory
	CGO_ENABLED=1 go test -race -vet=off -skip '$(BULK)' -timeout 40m ./...

# FUZZ picks targets by folder or name: make fuzz FUZZ=git/ FUZZTIME=5m
fuzz:
	scripts/fuzz.sh $(or $(FUZZTIME),30s) '$(FUZZ)'

lint: tools
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	golangci-lint run

# Every system that a release is built for. The flags are the release's, so that the two share Go's cache.
cross:
	@for os in linux darwin windows; do for arch in amd64 arm64; do \
		echo "building for $$os/$$arch"; GOOS=$$os GOARCH=$$arch go build -trimpath ./cmd/... || exit; done; done

# Builds the archives and packages in dist/, and tries those for this machine. It publishes nothing.
release:
	goreleaser release --clean --skip=publish,announce $(if $(shell git tag --points-at HEAD),,--snapshot)
	DOORSEAL_TEST_RELEASE=$(CURDIR)/dist go test ./cmd/doorseal -count=1 -run Examples/release

tools:
	scripts/install-test-tools.sh $(TOOLS)

generate:
	go generate ./...

# PEERS holds each peer's command in quotes, with {} for the folder: make bench PEERS="'tirith scan {}'"
bench: build
	go run ./internal/bench $(BENCHFLAGS) $(PEERS)

bench-detection:
	go test ./internal/gate -run '^$$' -bench Detection -benchtime 1x

bench-watch:
	go test ./cmd/doorseal -run '^$$' -bench WatchLatency -benchtime 1000x
	go test ./cmd/doorseal -run '^$$' -bench WatchStorm -benchtime 1x
	go test ./cmd/doorseal -run '^$$' -bench WatchIdle -benchtime 300x
	go test ./cmd/doorseal -run '^$$' -bench WatchSoak -benchtime 5000x -timeout 30m

# Anthropic's sandbox-runtime, which start-up is compared with, also needs socat and ripgrep.
bench-start:
	npm install --global --prefix $(TOOLS) --ignore-scripts --silent @anthropic-ai/sandbox-runtime@0.0.84
	go test ./cmd/doorseal -run '^$$' -bench StartUp -benchtime 5x -timeout 60m
