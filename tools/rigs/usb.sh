# shellcheck shell=bash
# USB gadgets and input devices in a real kernel, under QEMU

tests=$(cargo_executable rig_usb test --test rig_usb --no-run)
rust_tests tools/rigs/guest/run "$tests" --ignored --test-threads=1 "$@"
