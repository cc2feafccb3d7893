"""Turning SmolLM2's or Granite's safetensors into a Q8_0 GGUF file, because their repositories offer none."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

CHAT_TEMPLATE = "chat_template.jinja"
"""The file with the chat template, in a repository whose tokenizer config does not contain it."""


def _is_granite(config: dict[str, Any]) -> bool:
    """Return whether the model is a Granite.

    Its config calls it a hybrid with experts, but the small model has only attention layers, like a plain Granite.
    """
    return str(config["model_type"]).startswith("granite")


def _add_hyperparameters(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    if _is_granite(config):
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], files: Mapping[str, Path]) -> None:
    tokenizer_config = json.loads(files["tokenizer_config.json"].read_bytes())
    tokenizer = json.loads(files["tokenizer.json"].read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    token_types = [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]]

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx" if _is_granite(config) else "smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(token_types)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer_config.get("chat_template") or files[CHAT_TEMPLATE].read_text("utf-8"))


def _open_safetensors(path: Path) -> tuple[dict[str, Any], NDArray[np.uint8]]:
    """Return the tensors' entries by name, and the bytes that their offsets point into."""
    # The file holds the header's length in 8 bytes, then the header as JSON, then the data.
    content = np.memmap(path, np.uint8, "r")
    data_start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header = json.loads(content[8:data_start].tobytes())
    entries = {name: entry for name, entry in header.items() if "dtype" in entry}
    return entries, content[data_start:]


def _read_tensor(name: str, entry: dict[str, Any], data: NDArray[np.uint8]) -> NDArray[np.float32]:
    if entry["dtype"] != "BF16":
        raise ValueError(f"{name} is {entry['dtype']}, not BF16")
    start, end = entry["data_offsets"]
    # bfloat16 is the upper half of a float32.
    upper_halves = np.asarray(data[start:end]).view("<u2")
    bits = upper_halves.astype(np.uint32) << 16
    weights: NDArray[np.float32] = bits.view(np.float32).reshape(entry["shape"])
    return weights


def _permute_for_rope(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Interleave each head's two halves: llama.cpp rotates neighbouring rows, where the original pairs the halves."""
    by_half = weights.reshape(heads, 2, -1, weights.shape[1])
    return by_half.swapaxes(1, 2).reshape(weights.shape)


def _as_in_llama(name: str, weights: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
    """Return the tensor under Llama's names.

    Granite keeps a feed-forward layer's gate and up projection in one matrix, which is split here.
    """
    layer, _, part = name.partition(".shared_mlp.")
    if part == "input_linear.weight":
        gate, up = np.split(weights, 2)
        return {f"{layer}.mlp.gate_proj.weight": gate, f"{layer}.mlp.up_proj.weight": up}
    return {f"{layer}.mlp.down_proj.weight" if part else name: weights}


def _add_tensors(
    writer: gguf.GGUFWriter, config: dict[str, Any], path: Path, progress: Callable[[int, int], None]
) -> None:
    entries, data = _open_safetensors(path)
    gguf_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_counts = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    q8_0 = gguf.GGMLQuantizationType.Q8_0
    for done, (name, entry) in enumerate(entries.items()):
        progress(done, len(entries))
        weights = _read_tensor(name, entry, data)
        layer = name.split(".")[-2]
        if heads := head_counts.get(layer):
            weights = _permute_for_rope(weights, heads)
        for llama_name, part in _as_in_llama(name, weights).items():
            gguf_name = gguf_names.get_name(llama_name, try_suffixes=(".weight",)) or llama_name
            if part.ndim == 1:
                writer.add_tensor(gguf_name, part)
            else:
                writer.add_tensor(gguf_name, gguf.quantize(part, q8_0), raw_dtype=q8_0)


def convert(files: Mapping[str, Path], target: Path, progress: Callable[[int, int], None]) -> None:
    """Write `target` atomically from a repository's files. `progress` counts tensors."""
    config = json.loads(files["config.json"].read_bytes())
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_suffix(f".{os.getpid()}.part")
    writer = gguf.GGUFWriter(partial, "granite" if _is_granite(config) else "llama")
    _add_hyperparameters(writer, config)
    _add_tokenizer(writer, config, files)
    _add_tensors(writer, config, files["model.safetensors"], progress)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
