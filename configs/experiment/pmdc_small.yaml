# @package _global_
defaults:
  - override /model: sr

name: pmdc_small
model:
  architecture: pmdc_small
  arguments:
    glyphs: true
data:
  synthetic: 0.45
  batch_size: 32
optim:
  lr: 3.0e-3
  weight_decay: 0.01
  clip: 5.0
trainer:
  minutes: 111
  validations: 4
