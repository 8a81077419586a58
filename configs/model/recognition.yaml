# @package _global_
model:
  family: recognition
  architecture: null
  init: null  # a shipped name or a model folder to start from
  arguments: {}
  charset: latin  # european, latin, alphanumeric, or the characters themselves
  grow_charset: true  # add the characters that the labels have and the model lacks
  preprocessing:
    height: 32
    widths: [64, 80, 96, 112, 128, 160, 192, 224, 256]
  decoding: {}  # `languages` whose words settle doubtful letters, and `calibration`

task:
  _target_: textkit.recognition.task.RecognitionTask
  monitor: exact
  frozen_norm: false  # keep the BatchNorm statistics of `model.init`
  pooled: 1  # above 1, so many batches are made at once and sorted, and each has one width
  far: 0.0  # the share of words that are made barely legible, as if far from the camera
  upscaler: null  # a name or folder; it sharpens some of those, as it would in the reader
