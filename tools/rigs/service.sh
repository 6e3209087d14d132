# shellcheck shell=bash
# The user service under a real systemd, in QEMU

need_apt systemd
tests=$(cargo_executable rig_service test --test rig_service --no-run)
GUEST_SYSTEMD=1 rust_tests tools/rigs/guest/run "$tests" --ignored --test-threads=1 "$@"
