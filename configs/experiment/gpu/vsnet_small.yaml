# @package _global_
defaults:
  - /experiment/shipped/vsnet_small@_global_

task:
  pooled: 10
data:
  synthetic: 0.78
  batch_size: 1280
  workers: 9
  echo: 1200
optim:
  lr: 2.5e-3
  warmup: 0.05
trainer:
  minutes: 23
  validations: 2
