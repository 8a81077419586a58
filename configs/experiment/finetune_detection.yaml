# @package _global_
defaults:
  - override /model: detection

name: finetune_detection
model:
  init: dca_east_small
data:
  batch_size: 8
optim:
  lr: 5.0e-4
  weight_decay: 0.0
  warmup: 0.05
  decay: 0.8
trainer:
  max_steps: 600
  minutes: 8
  validations: 4
