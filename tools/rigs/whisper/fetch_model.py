"""Downloads a Whisper model from Hugging Face and writes it in whisper.cpp's format.

A ggml file is little-endian throughout. It holds a magic number, the model's
dimensions, the mel filter bank, the vocabulary, and then tensors until it ends.
"""

import argparse
import json
import struct
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

MAGIC = int.from_bytes(b"ggml", "big")

# ggml's numbers for the two types of element, and how each is stored.
F32, F16 = 0, 1
STORAGE = {F32: "<f4", F16: "<f2"}

# Keys of config.json, in the header's order.
DIMENSIONS = (
    "vocab_size",
    "max_source_positions",
    "d_model",
    "encoder_attention_heads",
    "encoder_layers",
    "max_target_positions",
    "d_model",
    "decoder_attention_heads",
    "decoder_layers",
    "num_mel_bins",
)

# whisper.cpp finds tensors by OpenAI's names, while the hub has those of Transformers.
# These are renamed whole,
WHOLE_NAMES = {
    "encoder.embed_positions.weight": "encoder.positional_embedding",
    "encoder.layer_norm.weight": "encoder.ln_post.weight",
    "encoder.layer_norm.bias": "encoder.ln_post.bias",
    "decoder.embed_positions.weight": "decoder.positional_embedding",
    "decoder.embed_tokens.weight": "decoder.token_embedding.weight",
    "decoder.layer_norm.weight": "decoder.ln.weight",
    "decoder.layer_norm.bias": "decoder.ln.bias",
}
# and the others piece by piece, between the dots.
NAME_PIECES = {
    "layers": "blocks",
    "self_attn": "attn",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn": "cross_attn",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "final_layer_norm": "mlp_ln",
}


def integers(*values: int) -> bytes:
    return b"".join(struct.pack("<i", value) for value in values)


def encode_header(config: dict[str, int]) -> bytes:
    return integers(MAGIC, *(config[key] for key in DIMENSIONS), F16)


def encode_filters(rows: list[list[float]]) -> bytes:
    filters = np.array(rows, dtype=STORAGE[F32])
    return integers(*filters.shape) + filters.tobytes()


def byte_alphabet() -> dict[str, int]:
    """The byte that each character of vocab.json stands for.

    Visible Latin-1 characters stand for themselves. The other bytes were given the
    code points from 256 up, in order.
    """
    spare = count(256)
    alphabet = {}
    for byte in range(256):
        visible = chr(byte).isprintable() and not chr(byte).isspace()
        alphabet[chr(byte if visible else next(spare))] = byte
    return alphabet


def encode_vocabulary(ids: dict[str, int]) -> Iterator[bytes]:
    alphabet = byte_alphabet()
    yield integers(len(ids))
    for token in sorted(ids, key=lambda token: ids[token]):
        spelling = bytes(alphabet[character] for character in token)
        yield integers(len(spelling)) + spelling


def openai_name(hub_name: str) -> str:
    name = hub_name.removeprefix("model.")
    if name in WHOLE_NAMES:
        return WHOLE_NAMES[name]
    return ".".join(NAME_PIECES.get(piece, piece) for piece in name.split("."))


def encode_tensor(name: str, values: NDArray[Any]) -> bytes:
    # whisper.cpp expects half precision for weight matrices, and for nothing else.
    element = F16 if name.endswith(".weight") and values.ndim > 1 else F32
    # It adds a convolution's bias as a column.
    if name in ("encoder.conv1.bias", "encoder.conv2.bias"):
        values = values[:, np.newaxis]
    label = name.encode()
    heading = integers(values.ndim, len(label), element, *reversed(values.shape))
    return heading + label + values.astype(STORAGE[element]).tobytes()


def download_json(model: str, file: str) -> Any:
    return json.loads(Path(hf_hub_download(model, file)).read_bytes())


def encode_model(model: str) -> Iterator[bytes]:
    yield encode_header(download_json(model, "config.json"))
    preprocessor = download_json(model, "preprocessor_config.json")
    yield encode_filters(preprocessor["mel_filters"])
    yield from encode_vocabulary(download_json(model, "vocab.json"))
    tensors = load_file(hf_hub_download(model, "model.safetensors"))
    for name, values in tensors.items():
        yield encode_tensor(openai_name(name), values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="its name on the hub, as in openai/whisper-tiny")
    parser.add_argument("output", type=Path, help="the ggml file to write")
    arguments = parser.parse_args()
    with arguments.output.open("wb") as output:
        output.writelines(encode_model(arguments.model))


if __name__ == "__main__":
    main()
