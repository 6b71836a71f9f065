"""What vramlab knows of PyTorch and CuPy."""
