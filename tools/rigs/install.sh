# shellcheck shell=bash
# The binary as `cargo install` makes it, from the crate and from a git URL, and the .deb in a clean root

source tools/rigs/lib/debian.sh
scratch=$(mktemp -d)
need_apt xvfb x11-xkb-utils xkb-data
coproc XVFB { exec Xvfb -displayfd 1 -noreset -r 2>/dev/null; }
trap 'rm -rf "$scratch"; kill "$XVFB_PID"' EXIT
read -r -t 60 display <&"${XVFB[0]}"
export DISPLAY=:$display

# try_install CARGO_INSTALL_ARGUMENT...: a debug build, so that it shares the tests' dependencies.
try_install() {
  rm -rf "$scratch/root"
  (cd "$scratch" && cargo install --debug --locked --root root --target-dir "$target" "$@")
  rm -rf "$scratch/source"
  PADHELM_BINARY=$scratch/root/bin/padhelm rust_tests "${SUITE[@]}"
}

target=$(realpath "${CARGO_TARGET_DIR:-target}")
need_suite install

cargo package --locked --allow-dirty --no-verify --quiet
mkdir "$scratch/source"
version=$(cargo pkgid | sed 's/.*[#@]//')
tar -xzf "$target/package/padhelm-$version.crate" -C "$scratch/source" --strip-components=1
try_install --path source

# A repository of its own, since cargo cannot fetch from a shallow clone.
git init --quiet "$scratch/source"
snapshot=(git --git-dir "$scratch/source/.git" --work-tree . -c user.name=rig -c user.email=rig@localhost)
"${snapshot[@]}" add --all
"${snapshot[@]}" commit --quiet --no-gpg-sign --message Snapshot
try_install --git "file://$scratch/source" padhelm

need_apt dpkg-dev binutils
strip "$scratch/root/bin/padhelm"
{ read -r archive && read -r deb; } < <(PADHELM_BIN=$scratch/root/bin/padhelm tools/package)
tar -xzf "$archive" -C "$scratch"
PADHELM_BINARY=$(echo "$scratch"/padhelm-*/padhelm) rust_tests "${SUITE[@]}"

need_bare_debian
cp -a "$BARE_DEBIAN" "$scratch/debian"
cp "$deb" "$scratch/debian/padhelm.deb"
in_root "$scratch/debian" sh -ec 'if command -v cc; then exit 1; fi
  dpkg --install /padhelm.deb
  test -f /usr/lib/udev/rules.d/70-padhelm.rules'
rust_tests in_root "$scratch/debian" env DISPLAY="$DISPLAY" PADHELM_BINARY=/usr/bin/padhelm "${SUITE[@]}"
# shellcheck disable=SC2016
in_root "$scratch/debian" sh -ec 'dpkg --purge padhelm; test -z "$(find /usr -name "*padhelm*")"'
