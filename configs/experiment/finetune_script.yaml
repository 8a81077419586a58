# @package _global_
# A new alphabet, from fonts alone. Give data.language, data.words or data.pattern.
defaults:
  - finetune_recognition

name: finetune_script
task:
  frozen_norm: false
data:
  synthetic: 1.0
  batch_size: 64
optim:
  lr: 2.0e-3
  head_rate: 1.0
  decay: 0.9
trainer:
  max_steps: 1300
  minutes: 9
