# shellcheck shell=bash
# The binary as `cargo install` makes it, from the package and from a git URL, with its source gone

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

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
