"""`ClauseModel`: how plausible a clause is, and what could fill a slot."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product, repeat
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from hf_rove.clauses.extraction import SLOTS, Clause
from hf_rove.clauses.factorization import Factors, check_settings, factorize
from hf_rove.clauses.profiles import BORROWED, Profiles, profiles_for
from hf_rove.clauses.store import SparseTensor
from hf_rove.files import atomic_file
from hf_rove.words.alphabet import fold, tidy
from hf_rove.words.cache import WordCache

if TYPE_CHECKING:
    from hf_rove.modeling import RoveModel

VERSION = 1
FILE = "factors.safetensors"
# While factorising, each word's counts are pulled to its neighbours' and to the overall profile,
# which count as this many sightings.
NEIGHBOURLY, SMOOTHING = 120.0, 10.0
_FULL_STRENGTH = 400_000  # clauses


class ClauseModel:
    """`rove` gives misspelt and unseen words their factors. Without it, look-up is exact.

    `factors` holds the results of `n_starts` factorisations side by side.
    """

    def __init__(
        self,
        words: list[list[str]],
        factors: Factors,
        rove: "RoveModel | None" = None,
        n_starts: int = 1,
    ) -> None:
        self.words, self.factors, self.rove, self.n_starts = words, factors, rove, n_starts
        self.rank = len(factors.weights) // n_starts
        self.shares = (factors.weights + 1e-30) / (factors.weights + 1e-30).sum()

    @classmethod
    def fit(
        cls,
        tensor: SparseTensor,
        rank: int = 100,
        rove: "RoveModel | None" = None,
        *,
        n_starts: int = 3,
        loss: str = "kl",
        rounds: int = 80,
        seed: int = 0,
    ) -> "ClauseModel":
        """Each start ends in another local optimum, and their mean judges better than any one."""
        if not len(tensor.counts):
            raise ValueError("there are no clauses to factorise; give text with dependency parses")
        check_settings(rank, loss)
        totals = (np.bincount(column, tensor.counts) for column in tensor.indices.T)
        slots = list(map(profiles_for, SLOTS, tensor.words, totals, repeat(rove)))
        # A small corpus would be smoothed to nothing.
        strength = min(1.0, float(tensor.counts.sum()) / _FULL_STRENGTH)

        def prior(axis: int, counts: np.ndarray) -> np.ndarray:
            own = slots[axis].take(counts)
            if own.rove is None:
                return strength * SMOOTHING * own.overall
            added = own.near()
            added += SMOOTHING / NEIGHBOURLY * own.overall
            added *= strength * NEIGHBOURLY
            return added

        weights = np.empty((n_starts, rank))
        with TemporaryFile() as spool:  # so that memory holds one start at a time
            for start in range(n_starts):
                weights[start], found = factorize(
                    *tensor[1:], rank, loss=loss, rounds=rounds, prior=prior, seed=[seed, start]
                )
                for own in slots:  # each holds a view of that start's counts
                    vars(own).pop("counts", None)
                while found:
                    found.pop(0).tofile(spool)
            slots.clear()
            spool.seek(0)
            matrices = [np.empty((len(own), n_starts * rank), np.float32) for own in tensor.words]
            for first, matrix in product(range(0, weights.size, rank), matrices):
                stored = np.fromfile(spool, np.float32, len(matrix) * rank)
                matrix[:, first : first + rank] = stored.reshape(-1, rank)
        return cls(tensor.words, Factors(weights.ravel() / n_starts, matrices), rove, n_starts)

    def with_rove(self, rove: "RoveModel | None") -> "ClauseModel":
        return ClauseModel(self.words, self.factors, rove, self.n_starts)

    def plausibility(self, clauses: Iterable[Clause]) -> np.ndarray:
        """The chance that each clause is real, against its words having met by chance.

        0.5 is no evidence either way. A frequent word gains nothing from being frequent.
        """
        fits = self._fits(list(clauses)).reshape(-1, self.n_starts, self.rank)
        lifts = np.exp(np.log(self.n_starts * fits.sum(2)).mean(1))
        return lifts / (1 + lifts)

    def suggest(self, clause: Clause, slot: str, n: int = 5) -> list[tuple[str, float]]:
        """Fillers of `slot` that suit the other slots, with weights that sum to 1 over all words.

        A weight is the word's probability here times its lift, or "it" would suit every verb.
        """
        if slot not in SLOTS:
            raise ValueError(f"there is no slot {slot!r}; choose from {', '.join(SLOTS)}")
        own = self._profiles[axis := SLOTS.index(slot)]
        fits = self._fits([clause], axis)[0] / self.shares
        chances = (own.counts @ (fits / fits.max()).astype(np.float32))[own.filled]
        chances = np.square(chances, dtype=float) / (own.totals[own.filled] + BORROWED)
        best = np.argsort(-chances, kind="stable")[:n]
        total = max(float(chances.sum()), 1e-30)
        return [(own.words[own.filled[i]], float(chances[i]) / total) for i in best]

    def top_words(self, factor: int, n: int = 5) -> dict[str, list[str]]:
        """For each slot, the words that hold at least 1% of the factor; "" is an empty slot."""
        tops = {}
        for slot, words, matrix in zip(SLOTS, self.words, self.factors.matrices, strict=True):
            likely = np.flatnonzero(matrix[:, factor] >= 0.01)
            tops[slot] = [words[i] for i in likely[np.argsort(-matrix[likely, factor])][:n]]
        return tops

    def _fits(self, clauses: Sequence[Clause], skipped: int = -1) -> np.ndarray:
        """`(clauses, rank)`: P(factor) times each slot's P(word | factor) / P(word)."""
        fits = np.tile(self.shares, (len(clauses), 1))
        for axis, words in enumerate(zip(*(Clause(*clause) for clause in clauses), strict=True)):
            if axis != skipped:
                (profiles,), rows = self._caches[axis].look_up(words)
                fits *= profiles[rows] / self.shares
        return fits

    @cached_property
    def _profiles(self) -> list[Profiles]:
        counts = [own * self.factors.weights.astype(np.float32) for own in self.factors.matrices]
        return [
            profiles_for(slot, words, own.sum(1), self.rove).take(own)
            for slot, words, own in zip(SLOTS, self.words, counts, strict=True)
        ]

    @cached_property
    def _caches(self) -> list[WordCache]:
        language = self.rove and self.rove.config.language

        def cache(own: Profiles) -> WordCache:
            empty = own.counts[own.ids[""]] if "" in own.ids else 0
            empty = (empty + self.shares) / (np.sum(empty) + 1)

            def fill(words: Sequence[str], out: Sequence[np.ndarray]) -> None:
                out[0][:] = own([fold(tidy(word), language) for word in words])
                out[0][[not word for word in words]] = empty

            return WordCache([np.empty((0, len(self.shares)), np.float32)], fill)

        return list(map(cache, self._profiles))

    def __reduce__(self) -> tuple[Any, ...]:
        return ClauseModel, (self.words, self.factors, self.rove, self.n_starts)

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(self._tensors())

    def _tensors(self) -> dict[str, np.ndarray]:
        """The words go in as JSON. The RoVe model is left out."""
        header = json.dumps({"version": VERSION, "starts": self.n_starts, "words": self.words})
        tensors = dict(zip(SLOTS, self.factors.matrices, strict=True))
        tensors |= {
            "weights": self.factors.weights,
            "header": np.frombuffer(header.encode(), np.uint8),
        }
        return tensors

    @classmethod
    def from_bytes(cls, data: bytes, rove: "RoveModel | None" = None) -> "ClauseModel":
        try:
            tensors = safetensors.numpy.load(data)
            header = json.loads(tensors["header"].tobytes())
            if header["version"] != VERSION:
                raise ValueError(f"they have format version {header['version']!r}, not {VERSION}")
            factors = Factors(tensors["weights"], [tensors[slot] for slot in SLOTS])
            shapes = [(len(words), len(factors.weights)) for words in header["words"]]
            if shapes != [m.shape for m in factors.matrices] or shapes[0][1] % header["starts"]:
                raise ValueError("their words and rows differ in number")
        except (SafetensorError, ValueError, LookupError, TypeError, ZeroDivisionError) as error:
            raise ValueError(
                f"cannot read the clause factors ({error}); run `rove clauses` again"
            ) from error
        return cls(header["words"], factors, rove, header["starts"])

    def save(self, folder: str | Path) -> None:
        with atomic_file(Path(folder, FILE)) as draft:
            safetensors.numpy.save_file(self._tensors(), draft)

    @classmethod
    def load(cls, folder: str | Path, rove: "RoveModel | None" = None) -> "ClauseModel":
        if not Path(folder, FILE).is_file():
            raise ValueError(f"{folder} has no {FILE}; give the output of `rove clauses`")
        return cls.from_bytes(Path(folder, FILE).read_bytes(), rove)
