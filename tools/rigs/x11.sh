# shellcheck shell=bash
# Keystrokes arriving in a real window, under Xvfb

need_apt xvfb x11-xkb-utils xkb-data x11-utils
rust_tests cargo test --locked --test rig_x11 -- --ignored --test-threads=1 "$@"
