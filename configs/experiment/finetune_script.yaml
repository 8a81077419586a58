# @package _global_
# A new script, from fonts alone. Give data.script, data.language, data.words or data.pattern.
defaults:
  - finetune_recognition

name: finetune_script
task:
  frozen_norm: false
  far: 0.0
  monitor: characters
data:
  synthetic: 1.0
  batch_size: 48
optim:
  lr: 1.2e-3
  head_rate: 4.0
  decay: 0.8
trainer:
  max_steps: 1300
  minutes: 12
  validations: 1
