# @package _global_
defaults:
  - /experiment/pmdc_base@_global_

name: pmdc_integer_positions
model:
  arguments:
    position: integer
