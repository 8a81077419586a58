# @package _global_
model:
  family: sr
  architecture: null
  init: null  # a shipped name or a model folder to start from
  arguments: {}
  preprocessing:
    height: 16
    width: 64
  decoding: {}  # the fields of textkit.sr.rule.Rule

task:
  _target_: textkit.sr.task.UpscalingTask
  monitor: balance  # word accuracy, and two points for each decibel of PSNR
  prior: null  # by default, that of `model.init`, or else the shipped recogniser
  critic: vsnet_small
  train_prior: false
  weights:  # beside 1 for the error of the pixels
    logarithmic: true
    attention: 1.0
    reading: 0.25
    structure: 0.3
    text_share: 0.75
    structure_share: 0.06
    knee: 1.0  # where a word's reading loss turns logarithmic
    shown: 1.0  # the share of the added detail that the critic sees
