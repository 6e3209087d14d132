# shellcheck shell=bash
# GNOME 48 and KDE Plasma 6 come from Debian 13, in a chroot. Needs install.sh.

source tools/rigs/lib/debian.sh

TRIXIE_PACKAGES=(
  gnome-shell xdg-desktop-portal xdg-desktop-portal-gnome xdg-desktop-portal-gtk gnome-text-editor
  kwin-wayland xdg-desktop-portal-kde plasma-workspace qt6-wayland pipewire wireplumber dbus
  at-spi2-core libgl1-mesa-dri libegl-mesa0 libglib2.0-bin dconf-gsettings-backend mousepad
  python3-dbusmock python3-gi python3-gi-cairo gir1.2-gtk-3.0 gir1.2-gtk-4.0 python3-pyqt6
  fonts-dejavu-core adwaita-icon-theme librsvg2-common iproute2 procps
)

create_trixie() {
  local root=$1
  bootstrap trixie "$root"
  apt-config dump | grep '^Acquire::http' >"$root/etc/apt/apt.conf.d/network" || true
  echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/quick"
  unshare --mount --pid --fork --mount-proc="$root/proc" chroot "$root" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o Acquire::Retries=3 install -y --no-install-recommends "${TRIXIE_PACKAGES[@]}" &>"$root/install.log" ||
    die "Debian 13's packages cannot be installed: $(tail "$root/install.log")"
  chroot "$root" sh -c 'apt-get clean; dbus-uuidgen --ensure=/etc/machine-id; useradd --uid 1000 person'
}

# Sets TRIXIE to the chroot's folder.
need_trixie() {
  ((EUID == 0)) || die "this rig makes a chroot, and so has to run as root"
  TRIXIE=$CACHE/trixie-$(digest <(echo "${TRIXIE_PACKAGES[@]}"))
  cached "$TRIXIE" create_trixie
}

# in_trixie COMMAND...: as an ordinary user, with only loopback and a mock of logind. This
# repository is there under its usual path. Every mount and process ends with the command.
in_trixie() {
  # shellcheck disable=SC2016
  unshare --mount --net --pid --fork --kill-child bash -euc '
    root=$1 built=$2
    shift 2
    mount -t proc proc "$root/proc"
    mount --rbind /dev "$root/dev"
    # Without sys/fs/cgroup, GNOME cannot tell that there is no systemd, and gives up on XWayland.
    for folder in tmp tmp/.X11-unix run dev/shm sys/fs/cgroup usr/share/dbus-1/system-services; do
      mkdir -p "$root/$folder"
      mount -t tmpfs tmpfs "$root/$folder"
    done
    for folder in "$PWD" "$built"; do
      mkdir -p "$root$folder"
      mount --bind "$folder" "$root$folder"
    done
    ip link set lo up
    exec chroot "$root" env -i PATH=/usr/bin:/bin RUST_BACKTRACE=0 bash -euc "
      mkdir /run/dbus
      dbus-daemon --system
      python3 -m dbusmock --system --template logind &>/dev/null &
      gdbus wait --system --timeout 60 org.freedesktop.login1
      setpriv --reuid person --regid person --clear-groups \"\$@\"" - "$@"
  ' - "$TRIXIE" "$(realpath "$(dirname "$1")/..")" "$@"
}
