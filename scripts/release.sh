#!/usr/bin/env bash
# Builds static archives for Linux on amd64 and arm64, and their checksums.
#
#   scripts/release.sh [DIR]      (default: dist)
#
# The same commit and Go version give the same bytes on any machine.
# Needs Go, git, GNU tar, gzip and sha256sum.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
out=${1:-$root/dist}
mkdir -p -- "$out"
out=$(cd -- "$out" && pwd)
cd "$root"

if ! commit=$(git rev-parse --verify --quiet HEAD); then
  echo "release.sh: an archive records its commit, so build from a git clone" >&2
  exit 2
fi
version=${commit:0:12}
if [ -n "$(git status --porcelain)" ]; then
  echo "warning: the checkout has uncommitted changes, so nobody else can reproduce these archives" >&2
  version+=-modified
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Shut out the builder's own settings. Go takes an empty variable as unset and
# falls back on `go env -w`, so each gets a value.
export CGO_ENABLED=0 GOOS=linux GOAMD64=v1 GOARM64=v8.0 GOFLAGS=-mod=readonly GOWORK=off LC_ALL=C
unset GOEXPERIMENT GZIP TAR_OPTIONS

archives=()
for arch in amd64 arm64; do
  name=atomstress-$version-linux-$arch
  mkdir "$stage/$name"
  GOARCH=$arch go build -trimpath -buildvcs=true -ldflags='-s -w' -o "$stage/$name/atomstress" ./cmd/atomstress
  git ls-files -z LICENSE README.md CHANGELOG.md docs scripts/slurm.sh | xargs -0 cp --parents -t "$stage/$name"
  tar -c -C "$stage" --format=ustar --sort=name --mtime="@$(git log -1 --no-show-signature --format=%ct)" \
    --owner=0 --group=0 --numeric-owner --mode='u=rwX,go=rX,a-s' "$name" | gzip -n >"$stage/$name.tar.gz"
  archives+=("$name.tar.gz")
done

cd "$stage"
sha256sum "${archives[@]}" | tee SHA256SUMS
mv "${archives[@]}" SHA256SUMS "$out"
echo "wrote them, and SHA256SUMS, in $out" >&2
