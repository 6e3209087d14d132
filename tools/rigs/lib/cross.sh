# shellcheck shell=bash
# Type-checks the code for another operating system, from Linux. Needs install.sh.

has_std() {
  compgen -G "$(rustc --print target-libdir --target "$1")/libstd-*" >/dev/null
}

# build_std TARGET VERSION FOLDER: a sysroot of metadata only, since clippy links nothing.
build_std() {
  local target=$1 source=$CACHE/rust-src-$2 sysroot=$3
  cached "$source" conda_create --no-deps "rust-src=$2"
  echo "building the standard library for $target" >&2
  RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zforce-unstable-if-unmarked \
    cargo check --quiet --locked --release --target "$target" --features backtrace,panic-unwind \
    --manifest-path "$source/lib/rustlib/src/rust/library/sysroot/Cargo.toml" \
    --target-dir "$sysroot/build"
  install -D -t "$sysroot/lib/rustlib/$target/lib" "$sysroot/build/$target/release/deps/"*.rmeta
  rm -r "$sysroot/build"
}

# cross_clippy TARGET [CLIPPY ARGUMENT...]
cross_clippy() {
  local target=$1 version sysroot
  shift
  # Nothing is linked, so a dependency's C code needs no real compiler.
  local settings=("CC_${target//-/_}=true" "AR_${target//-/_}=true")
  if ! has_std "$target" && ! rustup target add "$target"; then
    version=$(rustc --version | cut -d' ' -f2)
    sysroot=$CACHE/std-$version-$target
    cached "$sysroot" build_std "$target" "$version"
    settings+=("CARGO_ENCODED_RUSTFLAGS=--sysroot=$sysroot")
  fi
  env "${settings[@]}" cargo clippy --target "$target" "$@"
}
