# shellcheck shell=bash
# Installs whisper.cpp and a model for it. Needs lib/install.sh.

# install_whisper VERSION FOLDER: links only the two programs into FOLDER/bin, since the
# package's dependencies bring others that would hide the system's.
install_whisper() {
  command -v micromamba >/dev/null ||
    die "whisper.cpp comes from conda-forge: install micromamba, put it on PATH and try again"
  conda_create "whisper.cpp=$1" "$2/conda"
  mkdir "$2/bin"
  ln -s ../conda/bin/whisper-{cli,server} "$2/bin"
}

# fetch_whisper_model NAME FOLDER: leaves FOLDER/ggml.bin, and not the download it was made from.
fetch_whisper_model() (
  need_venv tools/rigs/whisper/requirements.txt
  echo "fetching $1" >&2
  mkdir "$2"
  HF_HUB_CACHE=$2/download HF_HUB_DISABLE_PROGRESS_BARS=1 \
    python tools/rigs/whisper/fetch_model.py "$1" "$2/ggml.bin"
  rm -r "$2/download"
)

# Puts whisper-cli and whisper-server on PATH, and exports PADHELM_WHISPER_MODEL.
need_whisper() {
  local version=1.8.3 model=whisper-tiny folder
  folder=$CACHE/whisper.cpp-$version
  cached "$folder" install_whisper "$version"
  PATH=$folder/bin:$PATH

  folder=$CACHE/$model-$(digest tools/rigs/whisper/{fetch_model.py,requirements.txt})
  cached "$folder" fetch_whisper_model "openai/$model"
  export PADHELM_WHISPER_MODEL=$folder/ggml.bin
}
