"""FROZEN: what makes claim, skill and document ids (V1).

Erasures, retractions, watches and plans name these ids, so no function here may ever return anything else for the
same input, and no file in `data/` may change. Better readings of text belong in `checks/text`, which may build on this.
"""
