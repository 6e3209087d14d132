# shellcheck shell=bash
# Makes what the guest boots from. Needs install.sh.

# fetch_kernel MODULE_LIST FOLDER: unpacks Debian's kernel without installing it, and keeps
# vmlinuz and the listed modules.
fetch_kernel() (
  mkdir -p "$2/initrd"
  cd "$2" || exit
  grep '^[^#]' "$1" >initrd/modules

  apt_get update
  package=$(apt-cache depends linux-image-amd64 | grep -om1 'linux-image-[0-9].*')
  echo "fetching $package" >&2
  apt-get -qq -o Acquire::Retries=3 download "$package"
  dpkg-deb --extract ./*.deb package
  mv package/boot/vmlinuz-* vmlinuz

  version=$(basename package/lib/modules/*)
  folder=lib/modules/$version
  /sbin/depmod --basedir package "$version"
  cut -d' ' -f1 initrd/modules |
    xargs /sbin/modprobe --dirname package --set-version "$version" --show-depends --all |
    awk '$1 == "insmod" { print $2 }' | sort -u |
    xargs install -D -t "initrd/$folder" "package/$folder"/modules.{order,builtin*}
  /sbin/depmod --basedir initrd "$version"
  rm -r package ./*.deb
)

# pack_initrd KERNEL_FOLDER INIT_SCRIPT NEW_FOLDER: writes the archive to stdout.
pack_initrd() (
  cp -r "$1/initrd" "$3"
  cd "$3" || exit
  install -D /bin/busybox bin/busybox
  install "$2" init
  find . | cpio --quiet --create --format=newc
)
