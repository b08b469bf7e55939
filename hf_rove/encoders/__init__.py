"""From word vectors to vectors in context.

An encoder is a stack of layers built from `(width, dropout)`. A layer takes `(words, width)`
states of texts that lie end to end, and the `(texts + 1,)` places where the texts start.
"""

from collections.abc import Callable
from functools import partial

from torch import nn

from hf_rove.encoders.convolution import Cnn, ConvLstm
from hf_rove.encoders.recurrent import Recurrent
from hf_rove.encoders.sru import GatedBiSru, Sru

ENCODERS: dict[str, Callable[[int, float], nn.Module]] = {
    "gated_bisru": GatedBiSru,
    "bisru": partial(Sru, n_directions=2),
    "sru": Sru,
    "lstm": partial(Recurrent, cell=nn.LSTM),
    "bilstm": partial(Recurrent, cell=nn.LSTM, n_directions=2),
    "stacked_bilstm": partial(Recurrent, cell=nn.LSTM, n_directions=2, depth=2),
    "gru": partial(Recurrent, cell=nn.GRU),
    "cnn": Cnn,
    "conv_lstm": ConvLstm,
}
