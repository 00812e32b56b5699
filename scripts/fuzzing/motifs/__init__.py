"""Motifs extend a value by a few ops that some family of rules looks for. Each file lists its own in `MOTIFS`."""
