"""The six slots of each simple clause, from Universal Dependencies or spaCy's English labels."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hf_rove.words.alphabet import fold, tidy

JOINER = "_"  # between a preposition and its noun


class Clause(NamedTuple):
    """Lower-case lemmas. An empty slot is the empty string."""

    verb: str = ""
    subject: str = ""
    object: str = ""
    indirect: str = ""
    phrase: str = ""  # as in "in_hat"
    complement: str = ""


SLOTS = Clause._fields
# A passive clause is stored as its active one.
_ROLES = {
    **dict.fromkeys(["nsubj", "agent", "obl:agent"], "subject"),
    **dict.fromkeys(["obj", "dobj", "nsubj:pass", "nsubjpass"], "object"),
    **dict.fromkeys(["iobj", "dative"], "indirect"),
    **dict.fromkeys(["obl", "prep"], "phrase"),
    **dict.fromkeys(["xcomp", "attr", "acomp", "oprd"], "complement"),
}
_NOT_PREDICATES = {"amod", "compound", "case", "prep", "aux", "auxpass", "cop"}

Slots = dict[str, tuple[int, ...]]  # the tokens in each slot that is filled


class Parse(NamedTuple):
    lemmas: Sequence[str]
    pos: Sequence[str]  # universal tags; without them, only a core argument marks a verb
    heads: Sequence[int]  # from 0; a root is its own head
    deps: Sequence[str]

    @classmethod
    def of_row(cls, row: Mapping[str, Any]) -> "Parse":
        """From a treebank row of `hf_rove.data`."""
        pairs = zip(row["lemmas"], row["tokens"], strict=True)
        lemmas = [token if lemma == "_" else lemma for lemma, token in pairs]
        heads = [head - 1 if head else i for i, head in enumerate(row["heads"])]
        if not all(0 <= head < len(heads) for head in heads):
            raise ValueError(
                f"the heads of {row['tokens'][:9]} point outside it; count them from 1"
            )
        return cls(lemmas, row["upos"], heads, row["deps"])

    def clause(self, slots: Slots, language: str | None = None) -> Clause:
        def word(i: int) -> str:
            return fold(tidy(self.lemmas[i]), language).replace(JOINER, "-")

        return Clause(**{slot: JOINER.join(map(word, own)) for slot, own in slots.items()})


def find_clauses(parse: Parse) -> list[Slots]:
    """Each verb with at least one argument, in the text's order. A slot takes its first filler."""
    deps = [dep.lower() for dep in parse.deps]
    children: list[list[int]] = [[] for _ in deps]
    for i, head in enumerate(parse.heads):
        if head != i and parse.lemmas[i].strip():
            children[head].append(i)

    def child(head: int, *labels: str) -> int | None:
        return next((i for i in children[head] if deps[i] in labels), None)

    def filler(role: str, i: int) -> tuple[str, tuple[int, ...]] | None:
        noun, preposition = child(i, "pobj"), child(i, "case")
        if noun is not None:  # spaCy hangs the noun on the preposition, and UD the other way round
            return (role, (noun,)) if role == "subject" else ("phrase", (i, noun))
        if role == "phrase":
            return None if preposition is None else (role, (preposition, i))
        return None if deps[i] == "agent" else (role, (i,))

    found: dict[int, Slots] = {}
    for head in range(len(deps)):
        slots: Slots = {}
        if (copula := child(head, "cop")) is not None:  # UD hangs "be" on what follows it
            case = child(head, "case")
            slots = {"complement": (head,)} if case is None else {"phrase": (case, head)}
        for i in children[head]:
            role = _ROLES.get(deps[i]) or _ROLES.get(deps[i].partition(":")[0])
            if role and (filled := filler(role, i)):
                slots.setdefault(*filled)
        is_verb = parse.pos[head] in ("VERB", "AUX") and deps[head] not in _NOT_PREDICATES
        if not (is_verb or copula is not None or slots.keys() - {"phrase"}):
            continue
        first = found.get(parse.heads[head], {}) if deps[head] == "conj" else {}
        if (
            "subject" in first
            and child(head, "nsubj:pass", "nsubjpass", "aux:pass", "auxpass") is None
        ):
            slots.setdefault("subject", first["subject"])  # "she came and saw"
        if slots:
            found[head] = {"verb": (head if copula is None else copula,)} | slots
    return sorted(found.values(), key=lambda slots: slots["verb"])
