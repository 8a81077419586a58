defaults:
  - _self_
  - model: recognition
  - data: default
  - optim: muon
  - trainer: default
  - experiment: null

name: ${model.family}  # the run writes to <output>/<name>
output: runs
seed: 0
resume: null  # a run's folder
