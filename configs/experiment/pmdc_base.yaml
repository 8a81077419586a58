# @package _global_
defaults:
  - override /model: sr
  - override /optim: adam

name: pmdc_base
model:
  architecture: pmdc_base
task:
  train_prior: true  # the paper's prior is a CRNN: add task.prior=runs/crnn/best
  weights:
    logarithmic: false
    attention: 10.0
    reading: 0.0005
    structure: 0.1
    text_share: 1.0
    structure_share: 1.0
data:
  root: data
  train:  # TextZoom's LMDBs
    - ${data.root}/textzoom/train1
    - ${data.root}/textzoom/train2
  holdout: 0.03
  augment: false
  batch_size: 64
  workers: 4
trainer:
  max_steps: 135000
  minutes: null
  validations: 100
