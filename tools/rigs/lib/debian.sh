# shellcheck shell=bash
# A Debian with nothing but its base packages, in a folder. Needs install.sh.

# bootstrap RELEASE FOLDER
bootstrap() {
  local mirror
  need_apt debootstrap debian-archive-keyring
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  echo "installing Debian $1 in $2" >&2
  debootstrap --variant=minbase "$1" "$2" "$mirror" >/dev/null
}

# Sets BARE_DEBIAN to the folder of one that has this system's release.
need_bare_debian() {
  local release
  ((EUID == 0)) || die "this rig makes a chroot, and so has to run as root"
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  BARE_DEBIAN=$CACHE/bare-$release
  cached "$BARE_DEBIAN" bootstrap "$release"
}

# in_root FOLDER COMMAND...: this repository, its build folder and X's sockets have their usual paths.
in_root() {
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --kill-child bash -euc '
    root=$1 built=$2
    shift 2
    mount -t proc proc "$root/proc"
    mount --rbind /dev "$root/dev"
    for folder in "$PWD" "$built" /tmp/.X11-unix; do
      mkdir -p "$root$folder"
      mount --bind "$folder" "$root$folder"
    done
    exec chroot "$root" env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"
  ' - "$1" "$(realpath "${CARGO_TARGET_DIR:-target}")" "${@:2}"
}
