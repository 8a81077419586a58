name: adam
lr: 1.0e-3
weight_decay: 0.0
