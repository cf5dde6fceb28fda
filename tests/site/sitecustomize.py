"""The tests start hundreds of short processes, which would spend a third of their time collecting garbage."""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
