import io
import subprocess
import sys

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from myotag import InputError
from myotag.segmentation.model import BUNDLED, BUNDLED_MODELS, load_model


@pytest.mark.parametrize("name", BUNDLED_MODELS)
def test_a_saved_model_opens_as_the_same_model(name, tmp_path):
    load_model(name).save(tmp_path / "lab model")
    assert load_model(tmp_path / "lab model").digest == load_model(name).digest
    assert (BUNDLED / f"{name}.npz").stat().st_size < 5e6


@given(cut=st.floats(0, 0.999), flip=st.booleans())
def test_a_damaged_model_is_refused_or_unharmed(tmp_path_factory, cut, flip):
    content = bytearray((BUNDLED / "paper.npz").read_bytes())
    place = int(cut * len(content))
    content[place] ^= 0xFF
    path = tmp_path_factory.mktemp("model") / "damaged.npz"
    path.write_bytes(content if flip else content[:place])
    try:
        opened = load_model(path)
    except InputError:
        return
    assert opened.digest == load_model("paper").digest


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("paper", {"header": np.frombuffer(b'{"format_version": 99}', np.uint8)}, "newer myotag"),
        ("paper", {"regions_means": np.zeros((3, 2))}, "wrong shape"),
        ("paper", {"prior_weights": np.array([print], object)}, "not a myotag model"),
        ("default", {"network": np.zeros(100, np.uint8)}, "not a myotag model"),
    ],
)
def test_a_model_with_wrong_contents_is_refused(name, change, message, tmp_path):
    arrays = dict(np.load(io.BytesIO((BUNDLED / f"{name}.npz").read_bytes())))
    np.savez(tmp_path / "model.npz", **arrays | change)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.npz")


def test_an_unknown_name_lists_the_bundled_ones():
    with pytest.raises(InputError, match="default or paper"):
        load_model("papre")


def with_graph(path, change):
    arrays = dict(np.load(BUNDLED / "default.npz"))
    network = onnx.load_from_string(arrays["network"].tobytes())
    change(network.graph)
    np.savez(path, **arrays | {"network": np.frombuffer(network.SerializeToString(), np.uint8)})
    return path


def add_to_output(graph, *nodes):
    """Nodes that compute `extra`, which the result then depends on."""
    logits = graph.output[0].name
    graph.node.extend([*nodes, onnx.helper.make_node("Add", [logits, "extra"], ["sum"])])
    graph.output[0].name = "sum"


def constant(name, value):
    return onnx.helper.make_node("Constant", [], [name], value=onnx.numpy_helper.from_array(np.array(value)))


def test_a_network_cannot_read_its_weights_from_another_file(tmp_path, monkeypatch):
    def externalize(graph):
        weights = max(graph.initializer, key=lambda tensor: len(tensor.raw_data))
        (tmp_path / "other").write_bytes(weights.raw_data)
        onnx.external_data_helper.set_external_data(weights, "other")
        weights.ClearField("raw_data")

    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="weights in other files"):
        load_model(with_graph(tmp_path / "model.npz", externalize))


def test_a_network_with_an_endless_loop_is_refused(tmp_path):
    def loop(graph):
        node, types = onnx.helper.make_node, onnx.TensorProto
        kinds = {"i": types.INT64, "go": types.BOOL, "x": types.FLOAT, "on": types.BOOL, "y": types.FLOAT}
        values = [onnx.helper.make_tensor_value_info(name, kind, []) for name, kind in kinds.items()]
        steps = [node("Identity", ["go"], ["on"]), node("Neg", ["x"], ["y"])]
        body = onnx.helper.make_graph(steps, "body", values[:3], values[3:])
        start = [constant("always", True), constant("zero", np.float32(0))]
        add_to_output(graph, *start, node("Loop", ["", "always", "zero"], ["extra"], body=body))

    # In a process of its own, so that a failure is not a hang.
    code = "import sys; from myotag.segmentation.model import load_model; load_model(sys.argv[1])"
    command = [sys.executable, "-c", code, with_graph(tmp_path / "model.npz", loop)]
    assert b"has a loop" in subprocess.run(command, capture_output=True, timeout=60, check=False).stderr


def test_a_network_with_a_huge_layer_is_refused_unrun(tmp_path):
    def inflate(graph):
        node = onnx.helper.make_node
        huge = [constant("size", [2**20, 2**20]), node("ConstantOfShape", ["size"], ["huge"])]
        add_to_output(graph, *huge, node("ReduceSum", ["huge"], ["extra"], keepdims=0))

    with pytest.raises(InputError, match="excessive size"):
        load_model(with_graph(tmp_path / "model.npz", inflate))
