"""Says how to get PyTorch and its companions, before an import of them can fail."""

from importlib.util import find_spec

from facedouble.errors import InputError

_PACKAGES = ("torch", "diffusers", "accelerate", "peft", "safetensors", "tensorboard", "transformers")


def require_extra(purpose: str) -> None:
    if absent := [name for name in _PACKAGES if not find_spec(name)]:
        raise InputError(f"{purpose} needs {absent[0]}. In facedouble's source folder, run: pip install '.[diffusion]'")
