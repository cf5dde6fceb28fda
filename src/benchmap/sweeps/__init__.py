"""Each learner's score as one key of the config goes through its values."""
