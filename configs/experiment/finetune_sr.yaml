# @package _global_
defaults:
  - override /model: sr

name: finetune_sr
model:
  init: pmdc_small
data:
  batch_size: 16
optim:
  lr: 7.0e-4
  weight_decay: 0.0
  warmup: 0.05
  decay: 0.8
trainer:
  max_steps: 600
  minutes: 8
  validations: 5
