# @package _global_
defaults:
  - /experiment/shipped/vsnet_small@_global_

task:
  pooled: 10
data:
  synthetic: 0.78
  batch_size: 1280
  workers: 9
  echo: 800
optim:
  lr: 8.0e-4
  head_rate: 1.0
  warmup: 0.05
trainer:
  minutes: 23
  validations: 2
