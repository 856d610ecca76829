"""Speed and memory, measured beside PyTorch. `python -m benchmarks --help` lists the cases."""
