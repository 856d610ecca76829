"""Pure array functions. Images and feature maps are [N, H, W, C]; kernels are [height, width, in, out]."""
