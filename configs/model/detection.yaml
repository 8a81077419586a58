# @package _global_
model:
  family: detection
  architecture: null
  init: null  # a shipped name or a model folder to start from
  arguments: {}
  decoding: {}  # the fields of textkit.detection.decode.Thresholds

task:
  _target_: textkit.detection.task.DetectionTask
  monitor: hmean
  tile: 224
  mining: 0.0  # the share of real tiles that show a mistake of `model.init`
  rounding: true  # train and save with the kernels rounded as for int8
