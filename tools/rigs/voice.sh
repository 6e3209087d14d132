# shellcheck shell=bash
# Commands spoken by espeak-ng and transcribed by whisper.cpp

source tools/rigs/whisper/install.sh

need_apt espeak-ng sox
need_whisper
need_suite voice
rust_tests "${SUITE[@]}" "$@"
