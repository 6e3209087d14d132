# shellcheck shell=bash
# Recorded data: a real keypad's reports, the board's frames and its peer's tools

need_suite capture
rust_tests "${SUITE[@]}" "$@"
PADHELM_GOLDEN_FRAMES=${PADHELM_GOLDEN_FRAMES:-../shared/data/board/frames.jsonl} \
  rust_tests cargo test --locked --lib -- --ignored golden_frames
