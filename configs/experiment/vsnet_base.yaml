# @package _global_
defaults:
  - override /model: recognition
  - override /optim: adam

name: vsnet_base
model:
  architecture: vsnet_base
  charset: alphanumeric
  preprocessing:
    widths: [128]
task:
  monitor: accuracy
data:
  root: data
  train:  # MJSynth and SynthText, each a tree of LMDBs
    - ${data.root}/MJ
    - ${data.root}/ST
  batch_size: 128
  workers: 4
optim:
  lr: 1.0e-4
  decay: 0.25
trainer:
  max_steps: 1000000
  minutes: null
  validations: 200
