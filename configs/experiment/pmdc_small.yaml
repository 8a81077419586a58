# @package _global_
defaults:
  - override /model: sr

name: pmdc_small
model:
  architecture: pmdc_small
data:
  synthetic: 0.25
  batch_size: 16
optim:
  lr: 3.0e-3
  weight_decay: 0.01
  clip: 0.1
trainer:
  minutes: 17
  validations: 4
