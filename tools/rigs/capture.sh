# shellcheck shell=bash
# A recording of a real keypad, replayed into the built binary

rust_tests cargo test --locked --test rig_capture -- --ignored "$@"
PADHELM_GOLDEN_FRAMES=${PADHELM_GOLDEN_FRAMES:-../shared/data/board/frames.jsonl} \
  rust_tests cargo test --locked --lib -- --ignored golden_frames
