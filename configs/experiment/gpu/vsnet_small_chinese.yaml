# @package _global_
defaults:
  - /experiment/shipped/vsnet_small_chinese@_global_

task:
  frozen_norm: true
  pooled: 6
  jitter: 0.65
data:
  batch_size: 512
  workers: 6
  echo: 1400
optim:
  lr: 8.0e-4
  head_rate: 2.0
  weight_decay: 0.05
  warmup: 0.07
  decay: 0.8
trainer:
  minutes: 14
  validations: 1
