# shellcheck shell=bash
# Office work in Calc, Writer, browsers, Mousepad and Thunar, beside a person who types

need_apt xvfb x11-xkb-utils x11-utils xkb-data openbox dbus at-spi2-core wmctrl xdotool xclip \
  mousepad thunar libreoffice-calc libreoffice-writer libreoffice-gtk3 firefox-esr iproute2 \
  poppler-utils locales dunst libnotify-bin sway wtype wl-clipboard \
  python3-gi python3-gi-cairo gir1.2-gtk-3.0 python3-pyqt6 qt6-wayland xwayland x11-xserver-utils
need_chromium
need_venv tests/clients/requirements.txt
need_suite desktop
rust_tests offline "${SUITE[@]}" "${@:-office::}"
