"""The noise that training uses by default."""

from hf_rove.noise.core import Noise

BROAD_NOISE = Noise(0.3, kinds="broad")
NOISE_SHARE = 0.6  # of the rows, each at a level drawn from 0 to the noise's own
RECASE_SHARE = 0.15
