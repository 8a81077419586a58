"""Sharpen small word crops: PMDC, with TSRN and bicubic as its baselines."""
