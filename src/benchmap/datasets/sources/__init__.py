"""Where datasets come from: the bundled ones, the user's files, OpenML and PMLB."""
