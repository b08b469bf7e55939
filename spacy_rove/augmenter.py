"""`rove.noise.v1`: typos for spaCy's training examples, with every annotation kept."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from spacy.attrs import IDS
from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example

if TYPE_CHECKING:
    from hf_rove.noise import Aligned, Noise

_LAYOUT = [IDS[name] for name in ("IDX", "LENGTH")]
_SPELLING = [IDS[name] for name in ("ORTH", "SPACY")]
_NAMES = ["NORM", "HEAD", "DEP", "SENT_START", "TAG", "POS", "MORPH", "LEMMA"]
_NAMES += ["ENT_IOB", "ENT_TYPE", "ENT_KB_ID", "ENT_ID"]
_ANNOTATIONS = np.array([IDS[name] for name in _NAMES])
_NORM, _HEAD, _DEP = range(3)


def create_noise_augmenter(
    level: float = 0.3,
    share: float = 0.5,
    kinds: Any = None,
    seed: int = 0,
    protect: Any = None,
    augmenter: Any = None,
    recase: float = 0.0,
) -> "NoiseAugmenter":
    """Give `share` of the examples noise at a level drawn from 0 to `level`.

    `recase` is the share that is first put all in lower case or, one time in five, in capitals.
    The other arguments are those of `hf_rove.Noise`; `protect` also takes "entities".
    """
    from hf_rove.noise import Noise

    patterns = [protect] if isinstance(protect, str) else list(protect or ())
    in_text = [pattern for pattern in patterns if pattern != "entities"]
    noise = Noise(level, seed, kinds, protect=in_text, augmenter=augmenter)
    return NoiseAugmenter(noise, share, "entities" in patterns, recase)


class NoiseAugmenter:
    """Numbers the examples as they come, so each call is fresh and each run is the same."""

    def __init__(
        self, noise: "Noise", share: float, protect_entities: bool = False, recase: float = 0.0
    ) -> None:
        for value in (share, recase):
            noise.drawn_levels(0, value)  # checks it
        self.recase = recase
        self.noise = noise
        self.share = share
        self.protect_entities = protect_entities
        self.n_seen = 0

    def __call__(self, nlp: Language, example: Example) -> Iterator[Example]:
        return iter(self.batch(nlp, [example]))

    def batch(self, nlp: Language, examples: Sequence[Example]) -> list[Example]:
        """The same as one call for each example, but faster. Clean examples are not copied."""
        from hf_rove.noise.casing import recase

        indices = np.arange(self.n_seen, self.n_seen + len(examples))
        self.n_seen += len(examples)
        levels = self.noise.drawn_levels(indices, self.share)
        draws = np.ones(len(examples))
        if self.recase:  # levels from 0 to 1 for every row are uniform draws
            draws = replace(self.noise, level=1.0, epoch=-1).drawn_levels(indices, 1.0)
        chosen = np.flatnonzero((levels > 0) | (draws < self.recase)).tolist()
        results = list(examples)
        if not chosen:
            return results
        golds = [examples[i].reference for i in chosen]
        entities = None
        if self.protect_entities:
            entities = [[(ent.start_char, ent.end_char) for ent in doc.ents] for doc in golds]
        rows = self.noise.aligned(
            [recase(doc.text, draws[i], self.recase) for i, doc in zip(chosen, golds, strict=True)],
            indices[chosen],
            levels[chosen],
            protected=entities,
            breaks=[_token_starts(examples[i]) for i in chosen],
        )
        for i, row in zip(chosen, rows, strict=True):
            if row.text != row.clean or draws[i] < self.recase:
                results[i] = _noisy_example(nlp, examples[i], row)
        return results


def noisy_docs(nlp: Language, docs: Sequence[Doc], noise: "Noise") -> list[Doc]:
    """Annotated Docs, all at the noise's own level."""
    examples = [Example(doc, doc) for doc in docs]
    breaks = list(map(_token_starts, examples))
    rows = noise.aligned([doc.text for doc in docs], range(len(docs)), breaks=breaks)
    return [
        example.reference if row.text == row.clean else _noisy_example(nlp, example, row).reference
        for example, row in zip(examples, rows, strict=True)
    ]


def _token_starts(example: Example) -> np.ndarray:
    return np.concatenate([doc.to_array(_LAYOUT[0]) for doc in (example.x, example.y)])


def _noisy_example(nlp: Language, example: Example, row: "Aligned") -> Example:
    """The reference keeps its tokens: a split one holds a space, and a joined one loses its own.

    The predicted Doc is cut and merged at those places, without running the tokenizer again. spaCy
    then aligns the two, as it does for any difference in tokenisation.
    """
    gold = example.reference
    if not (row.has_map or gold.spans or any(map(gold.has_annotation, _NAMES[1:]))):
        reference = nlp.make_doc(row.text)
        reference.cats = dict(gold.cats)
        return Example(nlp.make_doc(row.text), reference)
    tokens = _respell(gold, row)
    reference = _rebuild(gold, row, *tokens)
    if not np.array_equal(example.predicted.to_array(_SPELLING), gold.to_array(_SPELLING)):
        if example.predicted.text != gold.text:
            return Example(nlp.make_doc(row.text), reference)
        tokens = _respell(example.predicted, row)
    # spaCy aligns lower-cased texts, and the lower case of Σ depends on the spaces around it.
    if row.spaces_moved and "Σ" not in row.text:
        return Example(_respace(example.predicted, *tokens), reference)
    return Example(_rebuild(example.predicted, row, *tokens), reference)


def move_doc(doc: Doc, row: "Aligned") -> Doc:
    """A Doc with the same tokens and annotations, spelled as in the noisy copy of its text."""
    return _rebuild(doc, row, *_respell(doc, row))


def _respell(doc: Doc, row: "Aligned") -> tuple[list[str], list[bool]]:
    """The Doc's words and trailing spaces, as they stand in the noisy copy of its text."""
    starts, lengths = doc.to_array(_LAYOUT).astype(np.int64).T
    starts, ends = row.offsets(np.array([starts, starts + lengths])).tolist()
    words = [row.text[start:end] for start, end in zip(starts, ends, strict=True)]
    spaces = [end < start for end, start in zip(ends, [*starts[1:], len(row.text)], strict=True)]
    return words, spaces


def _respace(clean: Doc, noisy_words: list[str], noisy_spaces: list[bool]) -> Doc:
    """Cut the tokens that gained a space, and merge those that lost the space between them."""
    words: list[str] = []
    spaces: list[bool] = []
    joined = False
    for token, word, space in zip(clean, noisy_words, noisy_spaces, strict=True):
        pieces = [word] if " " in token.text else word.split(" ")
        if joined:
            pieces[0] = words.pop() + pieces[0]
            spaces.pop()
        words += pieces
        spaces += [True] * (len(pieces) - 1) + [space]
        joined = bool(token.whitespace_) and not space
    return Doc(clean.vocab, words=words, spaces=spaces)


def _rebuild(doc: Doc, row: "Aligned", words: list[str], spaces: list[bool]) -> Doc:
    """A Doc of these words, one for each of the old Doc's tokens, with all its annotations."""
    moved = Doc(doc.vocab, words=words, spaces=spaces)
    moved.has_unknown_spaces = doc.has_unknown_spaces
    moved.cats = dict(doc.cats)

    values: Any = doc.to_array(_ANNOTATIONS.tolist())
    # The norm of a misspelled word would give its clean spelling away.
    values[moved.to_array(IDS["ORTH"]) != doc.to_array(IDS["ORTH"]), _NORM] = 0
    used = values.any(axis=0)
    used[_NORM] = True
    used[_HEAD] |= used[_DEP]
    moved.from_array(_ANNOTATIONS[used].tolist(), values[:, used])

    for key, group in doc.spans.items():
        spans = [Span(moved, s.start, s.end, s.label, kb_id=s.kb_id, span_id=s.id) for s in group]
        moved.spans[key] = SpanGroup(moved, name=group.name, attrs=dict(group.attrs), spans=spans)
    for key, value in doc.user_data.items():
        # Extension attributes are stored under ("._.", name, start_char, end_char, ...).
        if isinstance(key, tuple) and key[:1] == ("._.",):
            offsets = [at if at is None else int(row.offsets(at)) for at in key[2:4]]
            key = (*key[:2], *offsets, *key[4:])
        moved.user_data[key] = value
    return moved
