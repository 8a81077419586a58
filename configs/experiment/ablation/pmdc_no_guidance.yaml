# @package _global_
defaults:
  - /experiment/pmdc_base@_global_

name: pmdc_no_guidance
model:
  arguments:
    guidance: false
