"""The forward pass in PyTorch Geometric, for training and for GPUs."""
