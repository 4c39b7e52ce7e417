# Sourced by .ci/run and .ci/full.
set -euo pipefail
cd "$(dirname "$0")/.."
# Under CI, a test fails if a program that it needs is missing.
export CI=true

# step COMMAND... announces a command with the time so far, and runs it.
step() {
  printf '\n== [%d:%02d] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*"
  "$@"
}

# The machine with emulated sockets is not part of a clone. Its tests skip without it.
guest_packages=()
[ ! -e ../shared/bin/numa-guest ] || guest_packages=(qemu-system-x86 busybox-static cpio)

sudo=()
[ "$(id -u)" -eq 0 ] || sudo=(sudo)

# install_packages NAME... installs those of Debian's packages that are missing.
install_packages() {
  local package missing=()
  # Always refreshed, because the emulated machine's kernel is looked up in the lists.
  step "${sudo[@]}" apt-get update -qq
  for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  if [ ${#missing[@]} -gt 0 ]; then
    step "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
  fi
}
