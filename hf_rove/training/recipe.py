"""Everything that decides a pretraining run. docs/pretraining.md describes each setting."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from hf_rove.noise import Noise

RECIPE_VERSION = 1
LEXICON = "@lexicon"  # as a source's text: each lexicon entry on a line of its own


@dataclass
class Source:
    """Some text, and the teacher that labels it. Without a teacher: negative sampling."""

    name: str
    text: Any  # files, folders or Hub ids; `LEXICON`; or, from Python, a `datasets` data set
    teacher: str | None = None
    layer: int | None = None
    sentences: bool = True  # whether this teacher's pooled vector is the target of `encode`
    max_shards: int | None = None
    passages: int = 128  # in each step
    titled: bool = False  # capitalise lexicon entries, so that a cased teacher reads them as names
    language: str | None = None  # for the host tokenizer and `wordfreq`


@dataclass
class Recipe:
    sources: list[Source]
    model: dict[str, Any] = field(default_factory=dict)
    lexicon_size: int = 75_000
    wordfreq: bool = False
    steps: int = 10_000
    learning_rate: float = 4e-3
    table_learning_rate: float = 2e-2
    noise_level: float = 0.3
    noise_share: float = 0.65
    noise_kinds: Any = "broad"
    host_share: float = 0.25
    sentence_weight: float = 2.0
    rerank_weight: float = 0.5
    spelling_weight: float = 1.0
    edit_discount: float = 0.7
    bfloat16: bool = True
    seed: int = 0
    version: int = RECIPE_VERSION

    def __post_init__(self) -> None:
        if self.version != RECIPE_VERSION:
            raise ValueError(f"the recipe has version {self.version}; upgrade spacy-rove to run it")
        names = [source.name for source in self.sources]
        if len(set(names)) < len(names) or not all(name.isidentifier() for name in names):
            raise ValueError(f"the sources are named {names}; give each its own one-word name")
        if all(source.text == LEXICON for source in self.sources):
            raise ValueError("the recipe has no text; add a source with files or a data set")
        if len({source.teacher is None for source in self.sources}) > 1:
            raise ValueError("some sources have a teacher and some none; give one to all or none")
        teachers = {(s.teacher, s.layer) for s in self.sources if s.sentences}
        if len(teachers) > 1:
            raise ValueError(
                f"sentence vectors can follow one teacher, not {len(teachers)}; "
                'set "sentences": false on the other sources'
            )
        counts = {"steps": self.steps, "passages": min(s.passages for s in self.sources)}
        for name, count in counts.items():
            if count < 1:
                raise ValueError(f"{name} is {count}; give a whole number from 1")
        self.noise().drawn_levels(1, self.noise_share)

    @property
    def distils(self) -> bool:
        return self.sources[0].teacher is not None

    def noise(self) -> Noise:
        return Noise(self.noise_level, self.seed, self.noise_kinds)

    def to_json(self) -> str:
        """Text that was given from Python is recorded as null."""
        sources = [
            vars(s) | {"text": s.text if names_files(s.text) else None} for s in self.sources
        ]
        return json.dumps(vars(self) | {"sources": sources}, indent=2, default=str) + "\n"

    @classmethod
    def load(cls, path: str | Path, root: str | Path = ".") -> "Recipe":
        """A source's text is looked for under `root` first."""
        try:
            settings = json.loads(Path(path).read_bytes())
            recipe = TypeAdapter(cls).validate_python(settings, extra="forbid")
            for source in (source for source in recipe.sources if source.text != LEXICON):
                names = [source.text] if isinstance(source.text, str) else source.text
                source.text = [str(Path(root, n)) if Path(root, n).exists() else n for n in names]
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"{path} is not a recipe ({error}); see docs/pretraining.md"
            ) from error
        return recipe


def names_files(text: Any) -> bool:
    return isinstance(text, str | Path | list)
