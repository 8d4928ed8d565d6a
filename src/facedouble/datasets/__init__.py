"""Face2Face: pairs of a swapped clip and the real one, to train on (LivingSwap's supplement, section H)."""
