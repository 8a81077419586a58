train: null  # a path, or a list of paths or of {path: ..., weight: ...}
val: null  # the same; without it, part of `train` is held out
holdout: 0.1
image_column: null  # for CSV, XLSX and JSON lines
text_column: null
root: null  # where an experiment finds its public sets

synthetic: 0.0  # the share of samples that are generated
synthetic_val: 0  # generated samples to validate on, in fonts kept out of training
fonts: null  # font files or folders; by default, the installed fonts
words: null  # a file with a text on each line
language: null  # a wordfreq code, such as el or ru
pattern: null  # a regular expression
backgrounds: null  # labelled photos; by default, those in `train`

batch_size: 32  # for each process
augment: true  # false also leaves generated words unblurred
cache_mb: 1500  # decoded photos kept in memory
workers: 0
echo: 0  # batches kept, to train on again while the workers have no new one
