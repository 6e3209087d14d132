# shellcheck shell=bash
# USB gadgets and input devices in a real kernel, under QEMU

need_suite usb
rust_tests tools/rigs/guest/run "${SUITE[@]}" "$@"
