# shellcheck shell=bash
# The user service under a real systemd, in QEMU

need_apt systemd
need_suite service
GUEST_SYSTEMD=1 rust_tests tools/rigs/guest/run "${SUITE[@]}" "$@"
