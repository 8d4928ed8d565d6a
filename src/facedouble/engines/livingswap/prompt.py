"""The one fixed prompt, embedded once. A checkpoint carries the result, so the text encoder never loads again."""

import torch
from safetensors.torch import load_file

from facedouble.diffusion.backbones import Backbone, load_part
from facedouble.diffusion.checkpoints import write_tensors
from facedouble.diffusion.records import digest
from facedouble.engines.livingswap.flow import Prompts
from facedouble.weights import cache_dir

POSITIVE = "A close-up of a person's face in a film, with natural skin, sharp focus and a lifelike expression."
NEGATIVE = "Blurred, waxy skin, deformed face, flicker, overexposed, painting, subtitles, compression marks."
TOKENS = 512  # Wan was trained with its prompts padded to this many, with zeros


def prompts_for(backbone: Backbone) -> Prompts:
    file = cache_dir() / "prompts" / f"{digest([backbone.source, POSITIVE, NEGATIVE])}.safetensors"
    if not file.exists():
        write_tensors(file, vars(_embed(backbone)))
    return Prompts(**load_file(file))


@torch.no_grad()
def _embed(backbone: Backbone) -> Prompts:
    """On the CPU, as the encoder alone would fill a small card."""
    from transformers import AutoTokenizer, UMT5EncoderModel  # slow to import

    tokenizer = load_part(AutoTokenizer, backbone.part("tokenizer"))
    encoder = load_part(UMT5EncoderModel, backbone.part("text_encoder"), dtype=torch.bfloat16)
    states = (
        encoder(tokenizer(text, return_tensors="pt").input_ids).last_hidden_state for text in (POSITIVE, NEGATIVE)
    )
    return Prompts(*(torch.nn.functional.pad(state, (0, 0, 0, TOKENS - state.shape[1])) for state in states))
