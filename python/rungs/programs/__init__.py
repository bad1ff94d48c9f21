"""Ordinary FP32 programs of PyTorch's, which know nothing of Rungs. time_pytorch.py runs them."""
