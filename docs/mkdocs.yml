# For `make docs`. Paths count from the repository's root.
site_name: Transom
use_directory_urls: false
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    primary: blue grey
markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_signature_annotations: true
            separate_signature: true
            show_source: false
            show_overloads: false
            members_order: source
validation:
  anchors: warn
  unrecognized_links: warn
  omitted_files: warn
not_in_nav: |
  /*/
  !/docs/
  /docs/README.md
nav:
  - Transom: README.md
  - Setting up: [docs/building.md, docs/gpu.md, docs/platforms.md]
  - Interfaces:
      [docs/python.md, docs/training.md, docs/reference.md, docs/api.md, docs/command.md, docs/mpi.md]
  - Operations: [docs/expressions.md, docs/arithmetic.md, docs/matmul.md, docs/in-place.md]
  - Files: [docs/tables.md, docs/text.md, docs/large-files.md]
  - Speed: [docs/benchmarks.md]
  - Learning: [docs/guide.md, docs/check.md, docs/classics.md, docs/explain.md, docs/hardware.md]
  - Internals:
      - docs/internals/architecture.md
      - docs/internals/derivatives.md
      - docs/internals/gpu-kernels.md
      - docs/internals/gpu-runtime.md
      - docs/internals/cpu.md
      - docs/internals/matmul.md
      - docs/internals/in-place.md
      - docs/internals/streaming.md
      - docs/internals/check.md
      - docs/internals/testing.md
  - Project: [CONTRIBUTING.md, CHANGELOG.md]
