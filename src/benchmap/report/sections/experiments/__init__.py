"""The experiments section of the paper. It must read well alone, so it refers to no label of the appendix."""
