"""`python -m jaxdehaze.main --config configs/c2p.py`: the same as `jaxdehaze train`."""

import sys

from jaxdehaze.cli import launch

if __name__ == "__main__":
    sys.exit(launch("train"))
