"""The semantic judges. The built-in one is an inference model, held in check by the fast rules."""

from importlib.util import find_spec

from evidence_ledger.checks.judging import Judge
from evidence_ledger.schemas.errors import LedgerError

__all__ = ["load_model", "missing_modules", "require_extra"]

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli@6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
_EXTRA_MODULES = ("filelock", "huggingface_hub", "numpy", "onnx", "onnxruntime", "safetensors", "tokenizers")


def missing_modules() -> list[str]:
    """Those of the `semantic` extra that are not installed. Loads none of it."""
    return [module for module in _EXTRA_MODULES if find_spec(module) is None]


def require_extra() -> None:
    """Raise a `LedgerError` unless the `semantic` extra is installed."""
    missing = missing_modules()
    if missing:
        raise LedgerError(
            f"the semantic judge needs the `semantic` extra ({', '.join(missing)} not found): "
            "pip install 'evidence-ledger[semantic]'"
        )


def load_model(name: str | None = None) -> Judge:
    """A judge from a folder, or from a Hugging Face `owner/name` or `owner/name@revision`. None is the default."""
    require_extra()
    try:
        from .judge import ModelJudge
        from .model_files import ModelFiles
        from .network import Network
    except ImportError as error:
        raise LedgerError(f"the `semantic` extra is installed, but does not load: {error}") from None
    return ModelJudge(Network(ModelFiles(name or DEFAULT_MODEL)))
