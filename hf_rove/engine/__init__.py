"""Prediction on a CPU, in numba kernels that never leave the processor's cache.

The torch modules define the model, train it, and run it on other devices. These kernels are fused
forms of the same arithmetic, and the tests hold the two equal.
"""
