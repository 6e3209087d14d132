# shellcheck shell=bash
# Commands spoken by espeak-ng and transcribed by whisper.cpp

source tools/rigs/whisper/install.sh

need_apt espeak-ng sox
need_whisper
rust_tests cargo test --locked --test rig_voice -- --ignored --test-threads=1 "$@"
