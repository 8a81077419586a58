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
