"""The XCS algorithm, independent of the representation of a classifier. Start at `loop.py`."""
