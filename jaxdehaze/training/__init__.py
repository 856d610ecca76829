"""One train step and one loop, for every network and objective."""
