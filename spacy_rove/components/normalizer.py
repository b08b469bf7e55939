"""`rove_normalizer`: set each token's norm to the word most likely meant."""

from collections.abc import Iterable, Sequence

import regex
from spacy.language import Language
from spacy.tokens import Doc, Token

from hf_rove.correction import add_own_words, corrections
from hf_rove.modeling import RoveModel
from spacy_rove.components.pretrained import PretrainedComponent
from spacy_rove.words import texts_of

_WORD = regex.compile(r"['’]?\p{L}[\p{L}\p{M}'’]*")
_OPENING = set('.!?…:"“«([-–—*')


class RoveNormalizer(PretrainedComponent):
    def __init__(
        self,
        nlp: Language,
        name: str,
        checkpoint: str | None,
        precision: str,
        words: Sequence[str],
        use_context: bool,
    ) -> None:
        super().__init__(nlp, name, checkpoint, precision)
        if isinstance(words, str):
            raise ValueError(f"words is the string {words!r}; pass a list, such as [{words!r}]")
        self._words, self.use_context = list(words), use_context

    def load(self) -> RoveModel:
        model = super().load()
        add_own_words(model, self._words)
        return model

    def add_words(self, words: Iterable[str]) -> None:
        """Teach it domain words. They are never changed, and their typos are corrected to them."""
        add_own_words(self.rove, words)

    def annotate(self, docs: Sequence[Doc]) -> None:
        texts = texts_of(docs)
        found = corrections(self.rove, texts, self.use_context)
        owners = texts.starts.searchsorted(list(found), side="right") - 1
        for (place, word), owner in zip(found.items(), owners, strict=True):
            token = docs[owner][place - texts.starts[owner]]
            if _may_change(token):
                token.norm_ = token.vocab[word].norm_


def _may_change(token: Token) -> bool:
    """Not URLs, codes, mentions, names, or tokens that already have a norm of their own."""
    if not _WORD.fullmatch(token.text) or token.norm_ != token.lower_ or token.ent_type:
        return False
    before = token.nbor(-1) if token.i else None
    if before is not None and before.text in ("#", "@") and not before.whitespace_:
        return False
    if token.is_lower or not any(character.isupper() for character in token.text):
        return True
    if token.is_upper and len(token) > 1:  # an acronym, unless the whole passage shouts
        return not any(other.is_lower for other in token.doc[max(0, token.i - 3) : token.i + 4])
    opens = before is None or before.is_space or before.text[-1] in _OPENING
    return opens and token.text[1:] == token.text[1:].lower()
