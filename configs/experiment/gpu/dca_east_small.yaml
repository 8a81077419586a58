# @package _global_
defaults:
  - /experiment/shipped/dca_east_small@_global_

task:
  tile: 320
data:
  batch_size: 96
  workers: 5
  echo: 400
  cache_mb: 22000
optim:
  lr: 1.5e-3
  head_rate: 1.0
  weight_decay: 0.04
  warmup: 0.08
  decay: 0.85
trainer:
  minutes: 13
  validations: 1
