"""A published table beside the study that reruns it."""
