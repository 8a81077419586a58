# The options and their defaults are dataclasses: `textkit train experiment=NAME --cfg` prints them.
defaults:
  - _self_
  - model: recognition
  - optim: muon
  - experiment: null

name: ${model.family}
seed: 0
