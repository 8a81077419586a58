site_name: textkit
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
hooks: [scripts/manual.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            separate_signature: true
            show_signature_annotations: true
            merge_init_into_class: true
            members_order: source
            heading_level: 3
            docstring_options: {warn_missing_types: false}
markdown_extensions: [pymdownx.superfences]
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
not_in_nav: |
  /source/
nav:
  - Start: index.md
  - Use:
      - reading.md
      - pdf.md
      - video.md
      - switching.md
      - deployment.md
  - Train:
      - fine-tuning.md
      - data.md
      - training.md
  - Models:
      - benchmarks.md
      - dca_east.md
      - vsnet.md
      - pmdc.md
      - cards/dca_east_small.md
      - cards/vsnet_small.md
      - cards/vsnet_small_chinese.md
      - cards/pmdc_small.md
  - Extend:
      - plugins.md
      - architecture.md
  - Reference:
      - api.md
      - options.md
      - changelog.md
