"""Times LivingSwap's sampler beside a plain diffusers loop, one gain at a time, and counts both at the real sizes.

    python benchmarks/diffusion.py [--compiled]

It runs on the CPU with random weights, and prints the tables in docs/performance.md. gpu.py does so on a GPU.
"""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from facedouble.engines.hifivfs import presets as svd_presets
from facedouble.engines.hifivfs.unet import UNet, widen
from facedouble.engines.livingswap import networks
from facedouble.engines.livingswap.condition import Condition
from facedouble.engines.livingswap.flow import Prompts, Velocity, sample
from facedouble.engines.livingswap.fused import FusedVace, folded
from facedouble.engines.livingswap.fused_block import Context
from facedouble.engines.livingswap.kernels import Kernels, kernels_for
from facedouble.engines.livingswap.presets import PRESETS, STOCK, TIME_STRIDE, Settings
from facedouble.engines.livingswap.prompt import TOKENS

ROUNDS = 2  # the first also warms up and compiles
CPU, META = torch.device("cpu"), torch.device("meta")
REAL = {"1.3B": PRESETS["1.3b"].settings, "14B": PRESETS["14b"].settings}
# The 1.3B at a sixth of its width, with 12 of its 45 blocks, on 2,048 tokens where it has 24,576.
_NARROW = {"num_attention_heads": 2, "ffn_dim": 1536, "num_layers": 8, "vace_layers": [0, 2, 4, 6], "text_dim": 680}
MID = Settings(_NARROW, None, size=256, frames=17, steps=2)
_MID_SVD = {"block_out_channels": [64, 128, 256, 256], "num_attention_heads": [1, 2, 4, 4], "cross_attention_dim": 204}
_WORDS = (26, 30)  # tokens before the padding: about as many as the engine's two prompts have
_IDENTITY_TOKENS = 49
_PICTURES, _VAE_STRIDE = 3, 8


@dataclass(frozen=True)
class Job:
    transformer: Any
    control: torch.Tensor
    prompts: Prompts
    guidance: float = STOCK.guidance

    def latents(self) -> torch.Tensor:
        noise = torch.randn(self.control[:, :16].shape, generator=torch.Generator().manual_seed(0))
        return noise.to(self.control.device)


Method = Callable[[Job], Velocity]


def stock(job: Job) -> Velocity:
    """The calls in WanVACEPipeline's loop."""
    positive, negative = (prompt.to(job.control) for prompt in (job.prompts.positive, job.prompts.negative))
    scales = job.control.new_ones(len(job.transformer.vace_blocks))

    def velocity(latents: torch.Tensor, timestep: torch.Tensor) -> torch.Tensor:
        fixed = {"control_hidden_states": job.control, "control_hidden_states_scale": scales, "return_dict": False}
        under = partial(job.transformer, latents.to(job.control), timestep, **fixed)
        wanted = under(positive)[0]
        if job.guidance > 1:
            unwanted = under(negative)[0]
            wanted = unwanted + job.guidance * (wanted - unwanted)
        return wanted.float()

    return velocity


def unfolded(prompts: Prompts) -> list[Context]:
    return [Context(prompt[0], torch.zeros(1, TOKENS)) for prompt in (prompts.positive, prompts.negative)]


def apart(contexts: Callable[[Prompts], list[Context]], job: Job) -> Velocity:
    """The guided and unguided passes share nothing."""
    one, other = (FusedVace(job.transformer, [text], Kernels()).velocity(job.control) for text in contexts(job.prompts))
    return lambda *given: torch.lerp(other(*given), one(*given), job.guidance)


def afresh(job: Job) -> Velocity:
    """Each step works out the conditions again."""
    return lambda *given: apart(unfolded, job)(*given)


def fused(job: Job, own_kernels: bool = True, compiling: bool = False) -> Velocity:
    kernels = kernels_for(job.control.device, job.control.dtype) if own_kernels else Kernels()
    return FusedVace(job.transformer, folded(job.prompts), kernels, compiling).velocity(job.control, job.guidance)


def guided(job: Job) -> Job:
    return job


def equal_prompts(job: Job) -> Job:
    return replace(job, prompts=Prompts(job.prompts.positive, job.prompts.positive))


def unguided(job: Job) -> Job:
    return replace(job, guidance=1)


@dataclass(frozen=True)
class Row:
    name: str
    method: Method
    case: Callable[[Job], Job] = guided
    counted: bool = True  # otherwise it does the sums of the row above


def rows_for(device: torch.device, compiling: bool) -> list[Row]:
    """Each case opens with the stock loop, and each row after that adds to the one before."""
    one_dnn = Row("oneDNN's kernels, uncompiled: **the engine** on a CPU", fused, counted=False)
    engine = partial(fused, compiling=device != CPU)  # as in its 50 steps
    return [
        Row("**Two prompts that differ:** stock", stock),
        Row("Fused blocks", afresh, counted=False),
        Row("Conditions, rotary tables, keys and values once", partial(apart, unfolded)),
        Row("Padding folded", partial(apart, folded)),
        Row("First attention shared by the two passes", partial(fused, own_kernels=False)),
        *[Row("Compiled", partial(fused, own_kernels=False, compiling=True), counted=False)] * compiling,
        *[one_dnn] * (device == CPU),
        Row("**No guidance:** stock", stock, unguided),
        Row("**The engine**", engine, unguided),
        Row("**Two equal prompts:** stock", stock, equal_prompts),
        Row("**The engine**", engine, equal_prompts),
    ]


def random_job(settings: Settings, device: torch.device, dtype: torch.dtype = torch.float32) -> Job:
    """The weights are drawn on the device and in its precision, where the 14B would not fit in fp32."""
    torch.manual_seed(0)
    transformer, weights = networks.unfilled(settings), {}
    for name, empty in transformer.named_parameters():
        drawn = torch.randn(empty.shape, device=device) * empty[0].numel() ** -0.5 / 2
        weights[name] = (drawn + ("norm" in name and "weight" in name)).to(networks.precision_of(name, dtype))
    transformer.load_state_dict(weights, assign=True)
    side, frames = settings.size // _VAE_STRIDE, settings.frames // TIME_STRIDE + 1 + _PICTURES
    control = torch.randn(1, 96, frames, side, side, device=device, dtype=dtype)
    words = (torch.randn(1, count, transformer.config.text_dim) for count in _WORDS)
    prompts = Prompts(*(torch.nn.functional.pad(one, (0, 0, 0, TOKENS - one.shape[1])) for one in words))
    return Job(transformer.to(device).eval(), control, prompts)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    wait = torch.cuda.synchronize if torch.cuda.is_initialized() else torch.cpu.synchronize
    wait()
    started, result = time.perf_counter(), work()
    wait()
    return time.perf_counter() - started, result


def counted(work: Callable[[], Any]) -> tuple[float, Any]:
    """In TFLOP. Only on the meta device is attention counted."""
    with FlopCounterMode(display=False) as counter:
        result = work()
    return counter.get_total_flops() / 1e12, result


def sampled(row: Row, job: Job, settings: Settings) -> torch.Tensor:
    """With all that a method prepares."""
    noise = job.latents()
    condition = Condition(job.control, torch.zeros_like(noise), torch.ones_like(noise[:, :1, :, :1, :1], dtype=bool))
    return sample(row.method(row.case(job)), condition, noise, settings)


def against_stock(rows: Sequence[Row], values: Sequence[Any]) -> Iterable[tuple[Any, Any]]:
    """Each row's value, with that of the stock loop in the same case."""
    stocks = {row.case: value for row, value in zip(rows, values, strict=True) if row.method is stock}
    return ((value, stocks[row.case]) for row, value in zip(rows, values, strict=True))


def time_columns(rows: Sequence[Row], job: Job, settings: Settings) -> dict[str, list[str]]:
    """The rows take turns, so that a slow spell falls on all alike, and the fastest round counts."""
    runs = [[timed(partial(sampled, row, job, settings)) for row in rows] for _ in range(ROUNDS)]
    seconds = [min(run[index][0] for run in runs) for index in range(len(rows))]
    latents = [result for _, result in runs[-1]]
    return {
        "Seconds": [f"{value:.2f}" for value in seconds],
        "Speed": [f"{theirs / ours:.2f}×" for ours, theirs in against_stock(rows, seconds)],
        "Error": [relative_error(ours, theirs) for ours, theirs in against_stock(rows, latents)],
    }


def relative_error(ours: torch.Tensor, theirs: torch.Tensor) -> str:
    return "" if ours is theirs else f"{(ours - theirs).norm() / theirs.norm():.0e}"


def flop_column(rows: Sequence[Row], settings: Settings) -> list[str]:
    """Of all the steps: what is prepared, and one step times their number."""
    job, totals = random_job(settings, META), []
    for row in rows:
        if row.counted:
            prepared, velocity = counted(partial(row.method, row.case(job)))
            step, _ = counted(partial(velocity, job.latents(), torch.zeros(1, device=META)))
        totals.append(prepared + settings.steps * step)
    return [flops(ours, theirs) for ours, theirs in against_stock(rows, totals)]


def flops(ours: float, theirs: float) -> str:
    return f"{ours:,.{3 * (theirs < 100)}f} ({theirs / ours:.2f}×)"


def show(names: Iterable[str], columns: dict[str, list[str]]) -> None:
    lines = [["", *columns], ["---"] * (1 + len(columns)), *zip(names, *columns.values(), strict=True)]
    print("", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def svd_passes(config: dict[str, Any], frames: int, side: int, device: torch.device) -> list[Callable[[], Any]]:
    """A pass of diffusers' UNet, and one of HiFiVFS's with the same weights, and nothing in its added channels."""
    with device:
        theirs, ours = (UNet(**config).to(device).eval() for _ in range(2))
        ours.load_state_dict(theirs.state_dict())
        widen(ours)
        latents = torch.randn(1, frames, 8, side, side)
        given = torch.ones(1), torch.randn(1, _IDENTITY_TOKENS, config["cross_attention_dim"]), torch.ones(1, 3)
    widened = torch.nn.functional.pad(latents, (0, 0, 0, 0, 0, 1 + config["block_out_channels"][0]))
    return [lambda: theirs(latents, *given).sample, lambda: ours(widened, *given).sample]


def show_svd() -> None:
    real = svd_presets.PRESETS["svd"].settings
    sizes = {"TFLOP": (real.unet | _MID_SVD, 8, 32), "TFLOP, SVD": (real.unet, real.frames, real.size // real.stride)}
    passes = svd_passes(*sizes["TFLOP"], CPU)
    runs = zip(*([timed(one) for one in passes] for _ in range(ROUNDS)), strict=True)
    (slow, theirs), (fast, ours) = (min(run, key=lambda pair: pair[0]) for run in runs)
    columns = {"Seconds": [f"{slow:.2f}", f"{fast:.2f}"], "Speed": ["1.00×", f"{slow / fast:.2f}×"]}
    columns["Error"] = ["", relative_error(ours, theirs)]
    for title, size in sizes.items():
        totals = [counted(one)[0] for one in svd_passes(*size, META)]
        columns[title] = [flops(total, totals[0]) for total in totals]
    show(["**One pass of HiFiVFS's UNet:** stock", "No copy of the context for each pixel"], columns)


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--compiled", action="store_true", help="add compiled blocks: it takes a minute more, and g++")
    rows = rows_for(CPU, parser.parse_args().compiled)
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads, fp32")
    columns = time_columns(rows, random_job(MID, CPU), MID) | {"TFLOP": flop_column(rows, MID)}
    columns |= {f"TFLOP, {name}": flop_column(rows, settings) for name, settings in REAL.items()}
    show((row.name for row in rows), columns)
    show_svd()


if __name__ == "__main__":
    main()
