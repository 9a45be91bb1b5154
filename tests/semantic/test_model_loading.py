"""Loading and running tiny models with seeded weights, which need no download."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from evidence_ledger.app.semantic import load_model
from evidence_ledger.app.semantic.graph import Graph
from evidence_ledger.app.semantic.model_files import ModelFiles
from evidence_ledger.app.semantic.network import Network
from evidence_ledger.checks.judging import Pair
from evidence_ledger.schemas.errors import LedgerError

WORDS = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "acme", "makes", "sells", "heaters", "fans", "and"]
PREMISE, HYPOTHESIS = "acme makes heaters and fans and acme sells fans and heaters", "acme sells heaters"
WIDTH, LONGEST = 64, 32
CONFIG = {
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "max_position_embeddings": LONGEST,
    "vocab_size": len(WORDS),
    "pad_token_id": 1,
    "layer_norm_eps": 1e-7,
    "id2label": {"0": "CONTRADICTION", "1": "ENTAILMENT", "2": "NEUTRAL"},
}
DEBERTA = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": 8,
    "pooler_hidden_size": WIDTH,
}
# What transformers 5.27 gives for the same folders, in 32-bit floats.
PYTORCH_LOGITS = {
    "bert": (-0.118, -0.174, -1.957),
    "roberta": (0.121, 0.111, -1.822),
    "deberta-v2": (-0.981, 1.595, -0.781),
}


def weight_shapes(kind):
    prefix = kind.partition("-")[0]
    pooler, classifier = {
        "bert": ("bert.pooler.dense", "classifier"),
        "roberta": ("classifier.dense", "classifier.out_proj"),
        "deberta": ("pooler.dense", "classifier"),
    }[prefix]
    shapes = {pooler: (WIDTH, WIDTH), classifier: (3, WIDTH), f"{prefix}.embeddings.LayerNorm": (WIDTH,)}
    shapes[f"{prefix}.embeddings.word_embeddings"] = (len(WORDS), WIDTH)
    if prefix == "deberta":
        shapes |= {"deberta.encoder.rel_embeddings": (16, WIDTH), "deberta.encoder.LayerNorm": (WIDTH,)}
    else:
        shapes[f"{prefix}.embeddings.position_embeddings"] = (LONGEST, WIDTH)
        shapes[f"{prefix}.embeddings.token_type_embeddings"] = (2, WIDTH)
    projections = [f"attention.self.{name}{'_proj' * (prefix == 'deberta')}" for name in ("query", "key", "value")]
    for layer in (f"{prefix}.encoder.layer.{number}" for number in range(2)):
        for name in (*projections, "attention.output.dense", "intermediate.dense", "output.dense"):
            shapes[f"{layer}.{name}"] = (WIDTH, WIDTH)
        shapes |= {f"{layer}.attention.output.LayerNorm": (WIDTH,), f"{layer}.output.LayerNorm": (WIDTH,)}
    return shapes


def tiny_model(folder, kind="bert", seed=0, **settings):
    folder.mkdir(exist_ok=True)
    random, weights = np.random.RandomState(seed), {}
    for name, shape in weight_shapes(kind).items():
        weights[f"{name}.weight"] = random.normal(len(shape) == 1, 0.2, shape).astype(np.float32)
        if not name.endswith("embeddings"):
            weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0]).astype(np.float32)
    save_file(weights, folder / "model.safetensors")
    config = {**CONFIG, "model_type": kind, **(DEBERTA if kind == "deberta-v2" else {}), **settings}
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.add_special_tokens(["[SEP]"])
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)


@pytest.fixture(autouse=True)
def graphs(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "evidence-ledger" / "graphs"


@pytest.fixture
def builds(monkeypatch):
    """Gains an item for each graph that is built."""
    built = []
    serialize = Graph.serialize

    def counted(graph, result):
        built.append(result)
        return serialize(graph, result)

    monkeypatch.setattr(Graph, "serialize", counted)
    return built


def logits_of(folder):
    return Network(ModelFiles(folder)).infer(PREMISE, HYPOTHESIS)


@pytest.mark.parametrize("kind", PYTORCH_LOGITS)
def test_a_graph_is_built_once_even_for_workers_that_start_together(kind, tmp_path, builds):
    folder = tiny_model(tmp_path, kind)
    with ThreadPoolExecutor(4) as workers:
        first = set(workers.map(logits_of, [folder] * 4))
    assert ({logits_of(folder)}, len(builds)) == (first, 1)


@pytest.mark.parametrize("change", [{"seed": 1}, {"num_hidden_layers": 1}])
def test_other_weights_or_settings_get_a_graph_of_their_own(change, tmp_path, builds):
    assert logits_of(tiny_model(tmp_path)) != logits_of(tiny_model(tmp_path, **change))
    assert len(builds) == 2


@pytest.mark.parametrize(
    "damage",
    [lambda kept: b"", lambda kept: kept[: len(kept) // 2], lambda kept: kept[:-9000] + bytes(64) + kept[-8936:]],
    ids=["empty", "half", "overwritten"],
)
def test_a_damaged_graph_is_built_again_and_kept(damage, tmp_path, graphs, builds):
    folder = tiny_model(tmp_path)
    right = logits_of(folder)
    [path] = graphs.glob("*.graph")
    path.write_bytes(damage(path.read_bytes()))
    path.with_suffix(".partial").write_bytes(b"left by a worker that was killed")
    assert [logits_of(folder), logits_of(folder)] == [right, right]
    assert (len(builds), list(graphs.glob("*.partial"))) == (2, [])


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, caplog):
    (tmp_path / "cache").write_text("not a folder")
    assert logits_of(tiny_model(tmp_path)) == pytest.approx(PYTORCH_LOGITS["bert"], abs=0.2)
    assert "built at each start" in caplog.text


@pytest.mark.parametrize("kind", PYTORCH_LOGITS)
def test_the_quantized_graph_gives_what_pytorch_gives(kind, tmp_path):
    network = Network(ModelFiles(tiny_model(tmp_path, kind)))
    assert network.infer(PREMISE, HYPOTHESIS) == pytest.approx(PYTORCH_LOGITS[kind], abs=0.2)


def test_a_separator_in_a_passage_is_only_text(tmp_path):
    network = Network(ModelFiles(tiny_model(tmp_path)))
    assert network.infer("acme [SEP] fans", HYPOTHESIS) == network.infer("acme [ other ] fans", HYPOTHESIS)


def test_a_claim_too_long_to_read_is_unconfirmed_and_spoils_no_neighbour(tmp_path):
    judge = load_model(tiny_model(tmp_path))
    long, odd = judge.judge([Pair("acme sells " * 40, PREMISE), Pair(HYPOTHESIS, "acme \ud800 sells")])
    assert (long.stance, long.sentences) == ("unconfirmed", [])
    assert len(odd.sentences) == 1


def test_other_weights_in_the_same_folder_have_another_identity(tmp_path):
    first, second = (load_model(tiny_model(tmp_path, seed=seed)).identity for seed in (0, 1))
    assert first != second
    assert first.endswith("(borrowed)")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"id2label": {"0": "NEGATIVE", "1": "POSITIVE"}}, "not an inference model.*NEGATIVE, POSITIVE"),
        ({"model_type": "bart"}, "of type bart"),
        ({"hidden_act": "relu"}, "hidden_act = relu"),
        ({"num_hidden_layers": 3}, "cannot load the model.*layer.2"),
    ],
)
def test_a_model_that_cannot_be_run_is_refused_with_the_cause(settings, cause, tmp_path):
    with pytest.raises(LedgerError, match=cause):
        load_model(tiny_model(tmp_path, **settings))


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_or_missing_file_is_refused(file, tmp_path):
    folder = tiny_model(tmp_path)
    (tmp_path / file).write_text("half a downl")
    with pytest.raises(LedgerError, match=r"cannot (read|load) the model"):
        load_model(folder)
    (tmp_path / file).unlink()
    with pytest.raises(LedgerError, match=f"lacks {file}"):
        load_model(folder)


def test_a_mistyped_folder_is_not_looked_for_on_the_hub(tmp_path):
    with pytest.raises(LedgerError, match="neither a folder nor a Hugging Face name"):
        load_model(str(tmp_path / "absent"))


def test_without_the_extra_the_package_imports_and_says_what_to_install():
    script = (
        "import sys; sys.modules.update(onnxruntime=None, numpy=None)\n"
        "from evidence_ledger.app.semantic import load_model\n"
        "load_model(None)"
    )
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()[-1]
    assert "LedgerError" in error
    assert "pip install 'evidence-ledger[semantic]'" in error
