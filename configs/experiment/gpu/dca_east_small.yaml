# @package _global_
defaults:
  - /experiment/shipped/dca_east_small@_global_

task:
  tile: 320
  learns: both
data:
  batch_size: 64
  workers: 7
  echo: 500
  cache_mb: 22000
optim:
  lr: 7.0e-4
  head_rate: 1.5
  weight_decay: 0.04
  warmup: 0.08
  decay: 0.85
trainer:
  minutes: 9
  validations: 1
