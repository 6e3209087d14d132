# shellcheck shell=bash
# A recording of a real keypad, replayed into the built binary

rust_tests cargo test --locked --test rig_capture -- --ignored "$@"
