# @package _global_
defaults:
  - override /model: recognition

name: finetune_recognition
model:
  init: vsnet_small
task:
  frozen_norm: true
  distillation: 8.0
  far: 0.15  # barely legible words are the first to be forgotten
data:
  synthetic: 0.5  # keeps ordinary text readable
  batch_size: 48
optim:
  lr: 6.0e-5  # a higher one learns little more, and costs general reading
  head_rate: 3.0
  weight_decay: 0.0
  warmup: 0.05
  decay: 0.8
trainer:
  max_steps: 150
  minutes: 8
  validations: 3
