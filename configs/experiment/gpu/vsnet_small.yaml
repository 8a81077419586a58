# @package _global_
defaults:
  - /experiment/shipped/vsnet_small@_global_

task:
  pooled: 8
  jitter: 0.65
data:
  synthetic: 0.8
  batch_size: 768
  workers: 8
  echo: 1400
optim:
  lr: 6.0e-4
  head_rate: 1.5
  weight_decay: 0.05
  warmup: 0.07
trainer:
  minutes: 17
  validations: 1
