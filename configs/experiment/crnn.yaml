# @package _global_
defaults:
  - vsnet_base

name: crnn
model:
  architecture: crnn
optim:
  lr: 1.0e-3
trainer:
  max_steps: 300000
