# yaml-language-server: $schema=../../config.schema.json
#
# Every built-in learner on the 29 bundled datasets, with the two optional stages about learners.
# benchmap run examples/every_learner/config.yaml

datasets: {bundled: small}
learners: all

online: # How much is lost by not knowing the best learner in advance?
bounds: # How far can test error exceed training error?
