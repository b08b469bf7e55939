"""The soft lexicon: known words, how frequent they are, and a vector for each."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hf_rove.words.alphabet import N_SLOTS, Spellings, spell
from hf_rove.words.edits import N_COST_ROWS, uniform_costs
from hf_rove.words.endings import Endings
from hf_rove.words.search import MAX_ENTRIES, Index, Matches, build_index, search
from hf_rove.words.table import Table

RARE = -8.0  # the log frequency below which training sometimes hides an entry
_DERIVED = ("words", "ids", "endings", "_index")


class Lexicon(nn.Module):
    """Entry 0 is the empty word, so that the tables are never empty."""

    text: Tensor  # the entries in UTF-8, a line each
    priors: Tensor  # (entries,) log frequency
    costs: Tensor  # see `hf_rove.words.edits`

    def __init__(self, n_entries: int, n_bytes: int, width: int) -> None:
        super().__init__()
        self.vectors = Table(n_entries, width, std=0.02)
        self.register_buffer("text", torch.zeros(n_bytes, dtype=torch.uint8))
        self.register_buffer("priors", torch.full((n_entries,), -30.0, dtype=torch.float32))
        self.register_buffer("costs", torch.zeros(N_COST_ROWS, N_SLOTS, dtype=torch.float32))
        self.costs.copy_(torch.from_numpy(uniform_costs()))
        self.register_load_state_dict_post_hook(Lexicon.forget)

    @cached_property
    def words(self) -> list[str]:
        return self.text.cpu().numpy().tobytes().decode(errors="replace").split("\n")

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: entry for entry, word in enumerate(self.words)}

    @cached_property
    def endings(self) -> Endings:
        return Endings(self.ids)

    @cached_property
    def _index(self) -> tuple[Index, np.ndarray]:
        priors = self.priors.float().cpu().numpy()
        order = np.argsort(-priors, kind="stable")
        entries = spell([self.words[entry] for entry in order.tolist()], None)
        return build_index(entries, priors[order], order), self.costs.float().cpu().numpy()

    def forget(self, *_: Any) -> None:
        """Drop what was derived from the buffers, after they change."""
        for name in _DERIVED:
            self.__dict__.pop(name, None)

    def match(self, spellings: Spellings) -> Matches:
        return search(spellings, *self._index)

    def add(self, frequencies: Mapping[str, float], scale: float = 0.0) -> list[str]:
        """Add words, with random vectors of `scale`, and return them. Known priors only rise."""
        new = [word for word in frequencies if word not in self.ids and "\n" not in word]
        words = self.words + new
        if len(words) > MAX_ENTRIES:
            raise ValueError(f"a lexicon holds {MAX_ENTRIES:,} words at most, not {len(words):,}")
        shares = self.priors.new_tensor([frequencies.get(word, 0.0) for word in words])
        priors = nn.functional.pad(self.priors, (0, len(new)), value=-30.0)
        self.priors = torch.maximum(priors, shares.log())
        self.text = self.text.new_tensor(np.frombuffer("\n".join(words).encode(), np.uint8))
        rows = torch.zeros(len(new), self.vectors.embedding_dim)
        self.vectors.grow(rows.normal_(std=scale) if scale else rows)
        self.forget()
        return new

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: state[name] for name in state if name not in _DERIVED}
