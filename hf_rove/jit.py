"""How RoVe's numba kernels are compiled."""

import numba

# Cached on disk, free of the GIL, and free to reorder sums so that loops vectorise.
# Infinities keep their meaning, which full `fastmath` would not promise.
_OPTIONS = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
}

kernel = numba.njit(**_OPTIONS)
# For kernels that allocate nothing. Slices and calls then skip their atomic reference counts.
lean_kernel = numba.njit(**_OPTIONS, _nrt=False)
