#!/usr/bin/env bash
# Builds mcpassay from the action's own source, and sets the output "binary".
set -euo pipefail

# The job's settings for Go are meant for its own code, which may be cross-compiled.
unset GOOS GOARCH GOFLAGS
export CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off
cd "$GITHUB_ACTION_PATH"

version=dev
if [[ ${ACTION_REF:-} =~ ^[A-Za-z0-9._/-]+$ ]]; then
  version=${ACTION_REF#v}
fi

binary="$(mktemp -d "$RUNNER_TEMP/mcpassay.XXXXXX")/mcpassay$(go env GOEXE)"
go build -trimpath -buildvcs=false -o "$binary" \
  -ldflags "-X github.com/mcpassay/mcpassay/internal/buildinfo.version=$version" ./cmd/mcpassay
echo "binary=$binary" >>"$GITHUB_OUTPUT"
