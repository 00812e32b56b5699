"""Makes a full-size model from its weights on the Hugging Face hub: NAME.onnx, and inputs in NAME.inputs.npz.

This file runs by itself, in a Python that has torch, transformers and onnx: `export.py NAME FOLDER`.
"""

import argparse
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download

Feed = dict[str, Any]
RANDOM = np.random.default_rng(0)
TEXT_AXES = {0: "batch", 1: "tokens"}


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    """The exporter passes inputs by position, and transformers wants them by name."""

    def __init__(self, model: Any, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: Any) -> Any:
        return self.model(**dict(zip(self.names, inputs, strict=True)))[0]


def trace(kind: Any, repository: str, make_feed: Callable[[int], Feed], axes: dict[str, Any], target: Path) -> Feed:
    """Traces at one size and returns inputs of another, which only a model with dynamic axes can take."""
    model = kind.from_pretrained(repository)
    model.config.use_cache = False
    example = make_feed(2)
    torch.onnx.export(
        FirstOutput(model, list(example)).eval(),
        tuple(map(torch.from_numpy, example.values())),
        target,
        input_names=list(example),
        output_names=["output"],
        dynamic_axes=axes,
        opset_version=17,
        dynamo=False,
    )
    return make_feed(1)


def text(batch: int) -> Feed:
    tokens = RANDOM.integers(1000, 30000, (batch, 24 // batch))
    mask = np.ones_like(tokens)
    mask[0, -1] = 0
    return {"input_ids": tokens, "attention_mask": mask}


def image(batch: int) -> Feed:
    return {"pixel_values": RANDOM.standard_normal((batch, 3, 224 // batch, 256 // batch), np.float32)}


def speech(batch: int) -> Feed:
    features = RANDOM.standard_normal((batch, 80, 3000), np.float32)
    return {"input_features": features, **{f"decoder_{name}": value for name, value in text(batch).items()}}


def kokoro(target: Path) -> Feed:
    shutil.copyfile(hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"), target)
    style = 0.1 * RANDOM.standard_normal((1, 256), np.float32)
    return {"input_ids": RANDOM.integers(1, 150, (1, 8)), "style": style, "speed": np.ones(1, np.float32)}


MASKED_TEXT = {"input_ids": TEXT_AXES, "attention_mask": TEXT_AXES}
IMAGE = {"pixel_values": {0: "batch", 2: "height", 3: "width"}}
SPEECH = {"input_features": {0: "batch"}, "decoder_input_ids": TEXT_AXES, "decoder_attention_mask": TEXT_AXES}
MODELS: dict[str, Callable[[Path], Feed]] = {
    "bert": partial(trace, transformers.AutoModel, "google-bert/bert-base-uncased", text, MASKED_TEXT),
    "gpt2": partial(trace, transformers.AutoModelForCausalLM, "openai-community/gpt2", text, MASKED_TEXT),
    "resnet50": partial(trace, transformers.AutoModelForImageClassification, "microsoft/resnet-50", image, IMAGE),
    "whisper": partial(trace, transformers.AutoModelForSpeechSeq2Seq, "openai/whisper-base", speech, SPEECH),
    "kokoro": kokoro,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=MODELS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    with torch.no_grad():
        feed = MODELS[arguments.name](arguments.folder / f"{arguments.name}.onnx")
    np.savez(arguments.folder / f"{arguments.name}.inputs.npz", **feed)  # Last, so it marks a whole model.


if __name__ == "__main__":
    main()
