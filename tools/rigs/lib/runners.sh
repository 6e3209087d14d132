# shellcheck shell=bash
# Test runners that fail when no test ran, which neither cargo nor Node does. Needs install.sh.

# Runs a command, showing its stdout as it comes and leaving a copy in REPORT.
record() {
  local copy status=0
  copy=$(mktemp)
  "$@" | tee "$copy" || status=$?
  REPORT=$(<"$copy")
  rm "$copy"
  return "$status"
}

# rust_tests COMMAND...: any command that runs a Rust test binary.
rust_tests() {
  record "$@"
  grep -qE '^test result: .* [1-9][0-9]* passed' <<<"$REPORT" || die "no test ran"
}

# node_tests FOLDER [NODE ARGUMENT...]
node_tests() {
  local files=("$1"/*.test.mjs)
  [[ -e ${files[0]} ]] || die "no tests in $1"
  # One file at a time: each starts a daemon, and most a browser.
  record env -u FORCE_COLOR node --test --test-reporter=spec --test-concurrency=1 \
    --test-timeout=300000 "${@:2}" "${files[@]}"
  grep -q '^ℹ skipped 0$' <<<"$REPORT" || die "a test was skipped"
  # Node counts a file in which no test ran as one pass, under the file's name.
  grep '^ *✔' <<<"$REPORT" | grep -v '\.test\.mjs (' >/dev/null || die "no test ran"
}

# need_suite NAME: sets SUITE to the command that runs the tests of tests/rig_NAME, and no others.
need_suite() {
  local other
  SUITE=("$(cargo_executable rigs test --no-run --test rigs)" --ignored --test-threads=1)
  while read -r other; do
    [[ $other == "$1" ]] || SUITE+=(--skip "rig_$other::")
  done < <(sed -n 's/^mod rig_\(.*\);$/\1/p' tests/rigs.rs)
}

# offline COMMAND...: with only loopback, so that no app reaches out. What the apps leave running
# ends with the command.
offline() {
  local apart=(unshare --net --pid --fork --kill-child --mount-proc)
  ((EUID == 0)) || apart+=(--map-root-user)
  # X servers on the two sides cannot see each other, and would take the same sockets.
  mkdir -p /tmp/.X11-unix
  "${apart[@]}" bash -c 'mount -t tmpfs tmpfs /tmp/.X11-unix && ip link set lo up && "$@"; exit' - "$@"
}
