# @package _global_
defaults:
  - override /model: recognition

name: finetune_recognition
model:
  init: vsnet_small
data:
  synthetic: 0.2  # keeps ordinary text readable
  batch_size: 48
optim:
  lr: 1.5e-3
  weight_decay: 0.0
  warmup: 0.05
  decay: 0.8
trainer:
  max_steps: 500
  minutes: 8
  validations: 5
