# shellcheck shell=bash
# Input arriving in a real window, and screenshots, under Xvfb

need_apt xvfb x11-xkb-utils xkb-data x11-utils x11-xserver-utils xdotool
need_suite x11
rust_tests "${SUITE[@]}" "$@"
