"""Opens an ONNX network on one thread, as the other cores are busy with decoding and encoding."""

from pathlib import Path
from typing import TYPE_CHECKING

from facedouble.errors import InputError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def open_session(path: Path) -> "InferenceSession":
    import onnxruntime  # slow to import

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.enable_cpu_mem_arena = False  # or each network keeps its largest working space for good
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise InputError(f"{path}: not an ONNX network that can be run. Replace or remove it.") from error
