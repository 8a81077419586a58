# @package _global_
defaults:
  - /experiment/shipped/pmdc_small@_global_

data:
  batch_size: 384
  workers: 7
  echo: 2000
optim:
  lr: 1.2e-3
  weight_decay: 0.03
  warmup: 0.04
  decay: 0.8
trainer:
  minutes: 6
  validations: 1
