"""The CRF's states for a set of labels, and which may follow which."""

from collections.abc import Iterable, Sequence

import numpy as np

_OPENS, _CLOSES = "BU", "LU"


def iob_labels(kinds: Iterable[str]) -> list[str]:
    return ["O", *(f"{role}-{kind}" for kind in kinds for role in "BI")]


def _parse(label: str) -> tuple[str, str]:
    """The BILOU role and the entity type. Other labels, such as parts of speech, are like O."""
    if label[1:2] == "-" and label[0] in "BILUES":
        return {"E": "L", "S": "U"}.get(label[0], label[0]), label[2:]
    return "O", ""


class Scheme:
    """IOB2 labels are modelled as BILOU states, since marking where entities end helps."""

    def __init__(self, labels: Sequence[str]) -> None:
        parsed = [_parse(label) for label in labels]
        marks_ends = any(role in _CLOSES for role, _ in parsed)
        states: list[tuple[str, str, int]] = []
        for label, (role, kind) in enumerate(parsed):
            roles = role if marks_ends else {"O": "O", "B": "BU", "I": "IL"}[role]
            if role == "I" and not marks_ends and ("B", kind) not in parsed:
                roles = "BILU"  # the IO scheme
            states += [(own, kind, label) for own in roles]
        self.n_labels = len(labels)
        self._numbers = {f"{r}-{kind}" if kind else r: i for i, (r, kind, _) in enumerate(states)}
        self.roles = np.array([role for role, _, _ in states])
        self.kinds = np.array([kind for _, kind, _ in states])
        self.labels = np.array([label for _, _, label in states])  # the label of each state
        self.opens, self.closes = np.isin(self.roles, [*_OPENS]), np.isin(self.roles, [*_CLOSES])
        # For each label, the one that continues its entity over the rest of a word.
        self.inside = np.array(
            [parsed.index(("I", kind)) if ("I", kind) in parsed else label
             for label, (_, kind) in enumerate(parsed)]
        )  # fmt: skip

        # The last row starts a text and the last column ends it; both act as O.
        edged, kinds = np.append(self.roles, "O"), np.append(self.kinds, "")
        left_open, continues = np.isin(edged, ["B", "I"]), np.isin(edged, ["I", "L"])
        same = kinds[:, None] == kinds
        self.valid = np.where(left_open[:, None], continues & same, ~continues)

    def spread(self, label: int, n_words: int) -> list[int]:
        """The labels of the words that one labelled token is split into."""
        roles = set(self.roles[self.labels == label])
        if n_words < 2 or label < 0 or roles in ({"O"}, {"I"}):
            return [label] * n_words
        if len(roles) > 1:
            return [label] + [int(self.inside[label])] * (n_words - 1)
        kind, (role,) = self.kinds[self.labels == label][0], roles
        parts = [
            ("B" if role in _OPENS else "I"),
            *"I" * (n_words - 2),
            "L" if role in _CLOSES else "I",
        ]
        states = [self._numbers.get(f"{part}-{kind}") for part in parts]
        return [-1 if state is None else int(self.labels[state]) for state in states]

    def allowed(self, labels: np.ndarray) -> np.ndarray:
        """`(words, states)`: the states that agree with each label. A negative one is unknown."""
        if labels.max(initial=0) >= self.n_labels:
            raise ValueError(
                f"got the label {labels.max()}, but the model has {self.n_labels}; "
                "pass all of them as id2label"
            )
        return (labels[:, None] == self.labels) | (labels[:, None] < 0)

    def allowed_tags(self, tags: Sequence[str | None]) -> np.ndarray:
        """The same from BILOU tags, of which any that names no state is unknown."""
        states = np.array([self._numbers.get(tag or "", -1) for tag in tags], np.int64)[:, None]
        return (states == np.arange(len(self.labels))) | (states < 0)
