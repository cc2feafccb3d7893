"""Turning SmolLM2's safetensors into a Q8_0 GGUF file, because its repositories offer none."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gguf
import numpy as np


def _describe(writer: gguf.GGUFWriter, shape: dict[str, Any], files: Mapping[str, Path]) -> None:
    writer.add_context_length(shape["max_position_embeddings"])
    writer.add_embedding_length(shape["hidden_size"])
    writer.add_block_count(shape["num_hidden_layers"])
    writer.add_feed_forward_length(shape["intermediate_size"])
    writer.add_head_count(shape["num_attention_heads"])
    writer.add_head_count_kv(shape["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(shape["rms_norm_eps"])
    writer.add_rope_freq_base(shape["rope_theta"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)

    tokenizer = json.loads(files["tokenizer.json"].read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(shape["bos_token_id"])
    writer.add_eos_token_id(shape["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads(files["tokenizer_config.json"].read_bytes())["chat_template"])


def convert(files: Mapping[str, Path], target: Path, progress: Callable[[int, int], None]) -> None:
    shape = json.loads(files["config.json"].read_bytes())
    stored = np.memmap(files["model.safetensors"], np.uint8, "r")
    body = 8 + int.from_bytes(stored[:8].tobytes(), "little")
    index = {name: entry for name, entry in json.loads(stored[8:body].tobytes()).items() if "dtype" in entry}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, shape["num_hidden_layers"])
    heads = {"q_proj": shape["num_attention_heads"], "k_proj": shape["num_key_value_heads"]}

    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_suffix(f".{os.getpid()}.part")
    writer = gguf.GGUFWriter(partial, "llama")
    _describe(writer, shape, files)
    for done, (name, entry) in enumerate(index.items()):
        progress(done, len(index))
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, not BF16")
        start, end = entry["data_offsets"]
        # bfloat16 is the upper half of a float32.
        halves = np.asarray(stored[body + start : body + end]).view("<u2")
        weights = (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows, where the original pairs a head's two halves.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        new_name = names.get_name(name, try_suffixes=(".weight",)) or name
        if weights.ndim == 1:
            writer.add_tensor(new_name, weights)
        else:
            kind = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(new_name, gguf.quantize(weights, kind), raw_dtype=kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
