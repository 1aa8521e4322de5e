import os
import subprocess
import sys

SEGMENT = "import myotag, numpy; myotag.segment(myotag.load(numpy.eye(64), spacing=(1.5, 1.5)))"


def test_running_a_network_starts_no_telemetry(tmp_path):
    """Left on, ONNX Runtime keeps a device identifier and a queue of events in the user's folders."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    subprocess.run([sys.executable, "-c", SEGMENT], env=environment | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))
