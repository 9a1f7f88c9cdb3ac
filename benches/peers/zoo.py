"""The networks that are measured, and their export by the commands in docs/models.md."""

import subprocess
import sysconfig
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import torchvision
import transformers
from huggingface_hub import hf_hub_download
from torch import Tensor, nn
from torch.nn.functional import interpolate, max_pool2d
from torch_mlir import fx

from networks import Export
from results import Array

PADDING = 3  # Masked tokens, so that a wrong mask shows in the result.


class Call(nn.Module):
    """Gives a module the signature that exporters want: tensors in, tensors out."""

    def __init__(self, inner: nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.inner = inner
        self.call = call

    def forward(self, *inputs: Tensor) -> Any:
        return self.call(self.inner, *inputs)


def trained(name: str) -> nn.Module:
    return timm.create_model(name, pretrained=True)


def untrained(name: str) -> nn.Module:
    net = torchvision.models.get_model(name)
    # Without real batch-norm statistics the activations vanish, and any result would pass.
    torch.optim.swa_utils.update_bn([torch.randn(2, 3, 224, 224)], net)
    return net


def encoder(name: str, part: str = "") -> nn.Module:
    net = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
    return Call(net, lambda net, *inputs: net.get_submodule(part)(*inputs)[0])


def gpt2(call: Callable[..., Any]) -> nn.Module:
    kind = transformers.AutoModelForCausalLM
    return Call(kind.from_pretrained("distilbert/distilgpt2", dtype=torch.float32), call)


def prefill(net: nn.Module, ids: Tensor, mask: Tensor) -> Tensor:
    return net(ids, attention_mask=mask, use_cache=False, logits_to_keep=1).logits


def decode(net: nn.Module, token: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
    cache = transformers.DynamicCache()
    for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
        cache.update(keys, values, layer)
    logits = net(token, past_key_values=cache).logits
    return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))


def unet() -> nn.Module:
    def block(m: int, n: int) -> nn.Module:
        first = nn.Conv2d(m, n, 3, padding=1)
        return nn.Sequential(first, nn.ReLU(), nn.Conv2d(n, n, 3, padding=1), nn.ReLU())

    def call(net: nn.ModuleList, x: Tensor) -> Tensor:
        top = net[0](x)
        middle = net[1](max_pool2d(top, 2))
        bottom = net[2](max_pool2d(middle, 2))
        middle = net[4](torch.cat([net[3](bottom), middle], 1))
        resized = interpolate(middle, scale_factor=2.0, mode="bilinear")
        return net[6](net[5](torch.cat([resized, top], 1)))

    down = [block(3, 32), block(32, 64), block(64, 128)]
    up = [nn.ConvTranspose2d(128, 64, 2, 2), block(128, 64), block(96, 32), nn.Conv2d(32, 2, 1)]
    return Call(nn.ModuleList(down + up), call)


def lstm() -> nn.Module:
    return Call(nn.LSTM(128, 256, 2), lambda net, x: net(x)[0])


def floats(*shape: int, dtype: type = np.float32, count: int = 1) -> list[Array]:
    return list(np.random.default_rng(0).standard_normal((count, *shape)).astype(dtype))


def text(batch: int, tokens: int) -> list[Array]:
    """Token ids, attention mask and token types."""
    ids = np.random.default_rng(0).integers(1000, 30000, (batch, tokens))
    mask = np.ones_like(ids)
    mask[:, -PADDING:] = 0
    return [ids, mask, np.zeros_like(ids)]


@dataclass(frozen=True)
class Network:
    source: Callable[[], nn.Module] | str  # A module, or an ONNX file of Xenova's MiniLM.
    inputs: list[Array]
    from_fx: bool = False  # The MLIR comes from torch.fx, not from the ONNX file.
    tolerance: float = 1e-4  # Of the largest value.


IMAGE = floats(1, 3, 224, 224)
HALF_IMAGE = floats(1, 3, 224, 224, dtype=np.float16)
CACHE = floats(1, 12, 128, 64, count=12)
NETWORKS = {
    "resnet18": Network(lambda: trained("resnet18.a1_in1k"), IMAGE),
    "resnet18-f16": Network(lambda: trained("resnet18.a1_in1k").half(), HALF_IMAGE, tolerance=1e-2),
    "resnet50": Network(lambda: trained("resnet50.a1_in1k"), IMAGE),
    "mobilenet-v2": Network(lambda: untrained("mobilenet_v2"), IMAGE),
    "mobilenet-v3": Network(lambda: untrained("mobilenet_v3_large"), IMAGE),
    "efficientnet-b0": Network(lambda: untrained("efficientnet_b0"), IMAGE),
    "convnext-tiny": Network(lambda: untrained("convnext_tiny"), IMAGE),
    "unet": Network(unet, floats(1, 3, 128, 128)),
    "lstm": Network(lstm, floats(64, 1, 128)),
    "dinov2-small": Network(lambda: encoder("facebook/dinov2-small"), IMAGE),
    "whisper-encoder": Network(
        lambda: encoder("openai/whisper-tiny", "encoder"), floats(1, 80, 3000)
    ),
    "distilbert-384": Network(
        lambda: encoder("distilbert/distilbert-base-uncased"), text(1, 384)[:2]
    ),
    "minilm-128": Network("model", text(1, 128)),
    "minilm-512": Network("model", text(1, 512)),
    "minilm-8x128": Network("model", text(8, 128)),
    # Rounding flips quantized values: ONNX Runtime differs by 4% from itself, unoptimised.
    "minilm-int8": Network("model_quantized", text(1, 128), tolerance=0.1),
    # torch-mlir-opt fails on the ONNX files of these two.
    "gpt2-prefill": Network(lambda: gpt2(prefill), text(1, 128)[:2], from_fx=True),
    "gpt2-decode": Network(lambda: gpt2(decode), text(1, 1)[:1] + CACHE, from_fx=True),
}


def lower(onnx: Path, mlir: Path) -> None:
    tools = Path(sysconfig.get_path("scripts"))
    pipelines = [
        "--torch-onnx-to-torch-backend-pipeline",
        "--torch-backend-to-linalg-on-tensors-backend-pipeline",
    ]
    imported = mlir.with_name("imported.mlir")
    importer = tools / "torch-mlir-import-onnx"
    subprocess.run([importer, onnx, "--opset-version", "17", "-o", imported], check=True)
    subprocess.run([tools / "torch-mlir-opt", imported, *pipelines, "-o", mlir], check=True)


def write(network: Network, onnx: Path, mlir: Path) -> None:
    if isinstance(network.source, str):
        file = f"onnx/{network.source}.onnx"
        Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", file, local_dir=mlir.parent)).replace(onnx)
        lower(onnx, mlir)
        return
    torch.manual_seed(0)
    net = network.source().eval()
    inputs = tuple(map(torch.from_numpy, network.inputs))
    torch.onnx.export(net, inputs, onnx, dynamo=False, opset_version=17)
    if network.from_fx:
        mlir.write_text(str(fx.export_and_import(net, *inputs, output_type="linalg-on-tensors")))
    else:
        lower(onnx, mlir)


def export(name: str, cache: Path) -> Export:
    """Makes the network's files, unless they are in `cache`."""
    network = NETWORKS[name]
    folder = cache / (f"minilm-{network.source}" if isinstance(network.source, str) else name)
    onnx = folder / "model.onnx"
    mlir = folder / "model.mlir"
    if not mlir.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch, "draft.mlir")
            write(network, onnx, draft)
            draft.replace(mlir)
    return Export(name, onnx, mlir, network.inputs, network.tolerance)
