# @package _global_
defaults:
  - override /model: detection

name: dca_east_small
model:
  architecture: dca_east_small
  arguments:
    proposals: true
data:
  synthetic: 0.2
  batch_size: 16
optim:
  lr: 2.0e-3
  weight_decay: 0.02
  decay: 0.7
  backbone_rate: 0.7
trainer:
  minutes: 252
  validations: 5
