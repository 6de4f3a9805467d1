# What the scripts share. Sourcing it moves to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Bevy takes long to compile, so its build outlives the checkout.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$HOME/.cache/bevy_tilepath/target}

scratch=$(mktemp -d)
clean_up() {
  for job in $(jobs -p | sort -rn); do
    kill "$job" 2>/dev/null && wait "$job" 2>/dev/null || true
  done
  rm -rf "$scratch"
}
trap clean_up EXIT

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

step() {
  printf '\n== %s (at %d s)\n' "$*" "$SECONDS"
}

# Installs those of the Debian packages that are missing.
install_packages() {
  local missing=()
  for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || fail "install these packages first: ${missing[*]}"
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends "${missing[@]}"
}

# Cargo tells two checkouts in one target directory apart only by their files' times.
mark_sources_new() {
  find src tests examples benches scripts -name '*.rs' -exec touch {} +
}

# Packages the crate as it would be published, and unpacks it as $scratch/package.
# Its callers build what is unpacked. Cargo's own verification would compile another Bevy to do the same.
unpack_package() {
  cargo package --locked --allow-dirty --no-verify --package bevy_tilepath
  crate=$CARGO_TARGET_DIR/package/bevy_tilepath-$(cargo pkgid bevy_tilepath | sed 's/.*[#@]//').crate
  mkdir "$scratch/package"
  # Without --touch the files would look older than any earlier build.
  tar --extract --touch --strip-components 1 --file "$crate" --directory "$scratch/package"
}
