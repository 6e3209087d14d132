# shellcheck shell=bash
# LibreOffice, Firefox, Chromium and others, under people's layouts, input methods and scales

need_apt xvfb x11-xkb-utils x11-xserver-utils x11-utils xkb-data openbox dbus at-spi2-core wmctrl xdotool \
  mousepad python3-gi python3-gi-cairo gir1.2-gtk-3.0 gir1.2-gtk-4.0 python3-pyqt6 qt6-qpa-plugins \
  libreoffice-writer libreoffice-gtk3 firefox-esr xdg-dbus-proxy libglib2.0-bin iproute2 procps \
  ibus ibus-gtk3 ibus-hangul ibus-libpinyin ibus-m17n ibus-unikey ibus-table-cangjie5 \
  fcitx5 fcitx5-hangul fcitx5-frontend-gtk3
need_chromium
need_venv tests/clients/requirements.txt
need_suite desktop
rust_tests offline "${SUITE[@]}" "${@:-real::}"
