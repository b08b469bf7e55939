"""The settings of a RoVe model, as its checkpoint stores them."""

from importlib import import_module
from typing import Any

from transformers import PreTrainedConfig

from hf_rove.presets import PRESETS
from hf_rove.pretrained import locate

FORMAT_VERSION = 1
PRECISIONS = ("auto", "float32", "int8")
_TABLES = ("table", "table_cnn", "subwords", "subwords_cnn", "floret")


class _Settings(PreTrainedConfig):
    format_version: int = FORMAT_VERSION
    hidden_size: int = 256
    language: str | None = None
    embedder: str = "rove"
    cased: bool = False
    n_begin: int = 3
    n_end: int = 3
    n_buckets: int = 32768
    lexicon_width: int = -1  # five eighths of `hidden_size`; the spelling has the rest
    lexicon_size: int = 1
    lexicon_bytes: int = 0
    intermediate_size: int = 384
    encoder: str = "gated_bisru"
    num_hidden_layers: int = 2
    rerank_after: int = 0
    pooling: str = "mean"
    head_encoder: str | None = None
    head_width: int = 0
    head_pooling: str = "sentence"
    projection_rows: int = 10
    projection: str = "fused"
    frozen: str | None = None
    dropout: float = 0.1
    lexicon_dropout: float = 0.1
    precision: str = "float32"
    crf_temperature: float = 1.0
    aspect_method: str = "abae"
    aspect_map: list[int] | None = None
    own_words: list[str] | None = None
    pad_token_id: int = 0


class RoveConfig(_Settings):
    """docs/model.md describes the settings. Those given win over the `preset`'s."""

    model_type = "rove"

    def __init__(self, **settings: Any) -> None:
        super().__init__(**_with_preset(settings))

    def __post_init__(self, **kwargs: Any) -> None:
        if self.lexicon_width == -1 and isinstance(self.hidden_size, int):
            self.lexicon_width = self.hidden_size * 5 // 8
        super().__post_init__(**kwargs)
        # The Auto classes see a config before they look for its model, so this is in time.
        import_module("hf_rove.auto")
        self.check()

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        return super().from_dict(config_dict, **_with_preset(kwargs))

    @classmethod
    def get_config_dict(cls, name: Any, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        settings, kwargs = super().get_config_dict(locate(name), **kwargs)
        if settings.get("model_type") != cls.model_type:
            raise ValueError(
                f"{name} is not a RoVe checkpoint: its config.json is missing or has model_type "
                f"{settings.get('model_type')!r}; give a folder that RoVe's save_pretrained wrote"
            )
        return settings, kwargs

    @property
    def has_candidates(self) -> bool:
        """Whether a word is matched with the entries that it may stand for."""
        return self.embedder == "rove" and self.lexicon_width > 0

    def check(self) -> None:
        if self.format_version != FORMAT_VERSION:
            raise ValueError(
                f"the checkpoint has format version {self.format_version!r} and this release reads "
                f"version {FORMAT_VERSION}; upgrade spacy-rove"
            )
        encoders = import_module("hf_rove.encoders").ENCODERS
        choose("encoder", self.encoder, encoders)
        choose("head_encoder", self.head_encoder, (None, *encoders))
        choose("head_pooling", self.head_pooling, ("sentence", "max", "last", "projection"))
        choose("frozen", self.frozen, (None, "tables", "base"))
        choose("embedder", self.embedder, import_module("hf_rove.words.embedders").EMBEDDERS)
        choose("pooling", self.pooling, ("mean", "weighted"))
        choose("aspect_method", self.aspect_method, ("abae", "contrastive"))
        choose("precision", self.precision, PRECISIONS)
        if self.cased and self.embedder not in _TABLES:
            raise ValueError(f"cased is for the embedders {', '.join(_TABLES)}; leave it out")
        hashed = self.embedder.startswith(("subwords", "floret"))
        limits = {
            "hidden_size": (2, 1 << 14),
            "n_begin": (0, 32),
            "n_end": (0, 32),
            "n_buckets": (int(hashed), 1 << 24),
            "lexicon_width": (
                int(self.embedder in ("table_cnn", "subwords_cnn")),
                self.hidden_size - 1,
            ),
            "lexicon_size": (1, 1 << 21),
            "intermediate_size": (0, 1 << 16),
            "head_width": (0, 1 << 14),
            "projection_rows": (1, 1024),
            "num_hidden_layers": (0, 64),
            "rerank_after": (0, self.num_hidden_layers if self.has_candidates else 0),
        }
        for name, (low, high) in limits.items():
            value = getattr(self, name)
            if not isinstance(value, int) or not low <= value <= high:
                raise ValueError(f"{name} is {value!r}; give a whole number from {low} to {high}")
        for name in ("dropout", "lexicon_dropout"):
            if not 0 <= getattr(self, name) < 1:
                raise ValueError(f"{name} is {getattr(self, name)!r}; give a share from 0 up to 1")


def _with_preset(settings: dict[str, Any]) -> dict[str, Any]:
    preset = settings.pop("preset", "default")
    choose("preset", preset, PRESETS)
    return PRESETS[preset] | settings


def choose(setting: str, value: str | None, choices: Any) -> None:
    if value not in choices:
        raise ValueError(f"{setting} is {value!r}; choose from {', '.join(map(str, choices))}")
