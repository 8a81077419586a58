# @package _global_
defaults:
  - override /model: recognition

name: vsnet_small
model:
  architecture: vsnet_small
data:
  synthetic: 0.62
  batch_size: 96
optim:
  lr: 3.0e-3
trainer:
  minutes: 120
