# shellcheck shell=bash
# Input arriving in a real window, and screenshots, under Xvfb

need_apt xvfb x11-xkb-utils xkb-data x11-utils x11-xserver-utils xdotool
rust_tests cargo test --locked --test rig_x11 -- --ignored --test-threads=1 "$@"
