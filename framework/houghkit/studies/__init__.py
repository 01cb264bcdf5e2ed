"""Ablation studies: variants of a config, trained with shared stages and compared."""
