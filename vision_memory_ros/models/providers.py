"""onnxruntime's providers, fastest first, each with the graph and the precision that suit it."""

import subprocess
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import onnxruntime

from vision_memory_ros.errors import VisionMemoryError

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Provider:
    """With an `engine_option`, it compiles the graph for minutes, and that option names the folder for the result."""

    name: str
    options: Mapping[str, str] = field(default_factory=dict)
    engine_option: str = ""

    @property
    def is_installed(self) -> bool:
        return self.name in onnxruntime.get_available_providers()

    def is_built(self, graph: Path) -> bool:
        return not self.engine_option or self._receipt(graph).exists()

    def session(self, graph: Path | bytes, threads: int) -> onnxruntime.InferenceSession:
        """Raises VisionMemoryError where onnxruntime would quietly take another provider."""
        settings, options = onnxruntime.SessionOptions(), dict(self.options)
        settings.intra_op_num_threads = threads
        # A spinning pool would take the fast loop's core between passes.
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if self.engine_option and isinstance(graph, Path):
            options[self.engine_option] = str(self._receipt(graph).parent)
        try:
            session = onnxruntime.InferenceSession(graph, settings, [(self.name, options)], enable_fallback=0)
        except Exception as error:  # onnxruntime's errors share no other base
            raise VisionMemoryError(f"{self.name} could not load the model: {error}") from None
        if session.get_providers()[0] != self.name:
            raise VisionMemoryError(f"{self.name} did not start; onnxruntime's log names the library that it lacks")
        return session

    def build(self, graph: Path, stop: threading.Event) -> None:
        """Compiles the engine, unless `stop` is set first. In a process of its own, since onnxruntime holds the GIL."""
        self._receipt(graph).parent.mkdir(exist_ok=True)
        program = f"import sys; sys.tracebacklimit = 0; from {__name__} import Path, Provider; "
        program += f"{self!r}.session(Path(sys.argv[1]), 1)"
        with subprocess.Popen([sys.executable, "-c", program, graph], stdout=subprocess.DEVNULL) as builder:
            while builder.poll() is None:
                if stop.wait(_POLL_SECONDS):
                    builder.kill()
        if builder.returncode:
            raise VisionMemoryError(f"the engine for {self.name} was not built")
        self._receipt(graph).touch()

    def _receipt(self, graph: Path) -> Path:
        return graph.with_name(f"{graph.stem}-{self.name}-{onnxruntime.__version__}") / "built"


def _shapes(patches: int) -> str:
    return f"patches:1x{patches}x588,positions:{patches}x384"


CPU = Provider("CPUExecutionProvider")
ACCELERATORS = {
    "tensorrt": Provider(
        "TensorrtExecutionProvider",
        {
            "trt_fp16_enable": "True",
            "trt_layer_norm_fp32_fallback": "True",
            "trt_engine_cache_enable": "True",
            # One engine for every size, since a shape outside its profile would start another build.
            "trt_profile_min_shapes": _shapes(1),
            "trt_profile_opt_shapes": _shapes(1000),
            "trt_profile_max_shapes": _shapes(4200),
        },
        "trt_engine_cache_path",
    ),
    "cuda": Provider("CUDAExecutionProvider"),
}
