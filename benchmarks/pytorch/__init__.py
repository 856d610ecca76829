"""Both papers in ordinary PyTorch, written from their definitions. Tensors are NCHW."""
