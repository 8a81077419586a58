# @package _global_
defaults:
  - pmdc_base

name: tsrn
model:
  architecture: tsrn
task:
  weights:
    attention: 0.0
    reading: 0.0
    structure: 0.0
