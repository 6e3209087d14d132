# shellcheck shell=bash
# Pad, agents, HUD and voice all at once, while everything around the daemon fails

need_apt xvfb x11-xkb-utils xkb-data openbox dbus at-spi2-core python3-gi python3-gi-cairo \
  gir1.2-gtk-3.0 procps
need_suite chaos
rust_tests "${SUITE[@]}" --nocapture "$@"
