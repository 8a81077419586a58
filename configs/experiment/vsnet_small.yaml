# @package _global_
defaults:
  - override /model: recognition

name: vsnet_small
model:
  architecture: vsnet_small
  charset: european
data:
  synthetic: 0.7
  batch_size: 128
optim:
  lr: 3.0e-3
  decay: 0.8
trainer:
  minutes: 239
