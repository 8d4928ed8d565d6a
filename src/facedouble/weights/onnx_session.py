"""Opens an ONNX network on one thread, as the other cores are busy with decoding and encoding."""

import os
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from facedouble.errors import InputError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def runtime() -> ModuleType:
    """The only place that imports ONNX Runtime, which is slow to import and by default reports to its makers."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # its uploader starts on import, before the call below can stop it
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for Windows, which does not read the variable
    return onnxruntime


def open_session(path: Path, mended: bytes | None = None) -> "InferenceSession":
    """`mended` is run in place of the file's own content."""
    onnxruntime = runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.enable_cpu_mem_arena = False  # or each network keeps its largest working space for good
    try:
        return onnxruntime.InferenceSession(mended or path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise InputError(f"{path}: not an ONNX network that can be run. Replace or remove it.") from error
