site_name: bandpick
site_description: Which wavelengths or feature groups to keep, which method to trust, and what the choice costs
strict: true
use_directory_urls: false # so that the pages also open from a folder, without a server
exclude_docs: |
  *.py
  __pycache__/
watch: [README.md, CONTRIBUTING.md, src]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # web fonts would need the network
  icon:
    logo: material/chart-bell-curve
  palette:
    primary: blue grey
    accent: blue
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight, toc.follow]

extra_css: [tools/site.css]
hooks: [docs/tools/generate.py]

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warn_missing_types: false }
            extensions: [docs/tools/docstrings.py]
            filters: ["!^_"]
            line_length: 110
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Start:
      - bandpick: index.md
      - release-notes.md
  - Guides:
      - tutorial.md
      - app.md
      - filter-device.md
      - satellite-dates.md
      - scenes.md
      - comparing.md
      - migration.md
      - Further tasks:
          - deploying.md
          - upkeep.md
          - long-runs.md
  - Explanations:
      - verdict.md
      - models.md
      - calibration.md
      - report.md
      - instruments.md
      - selectors.md
      - stepwise.md
      - benchmarking.md
      - stability-and-ranking.md
      - leaderboard.md
      - performance.md
  - Reference:
      - Overview: reference.md
      - Python:
          - api/study.md
          - api/data.md
          - api/selectors.md
          - api/stepwise.md
          - api/models.md
          - api/validation.md
          - api/benchmarking.md
          - api/export.md
      - Command line:
          - command-line.md
          - api/commands.md
      - Files:
          - files.md
          - instrument-files.md
          - scene-files.md
          - model-format.md
          - store-format.md
  - Development:
      - contributing.md
      - architecture.md
      - engine.md
      - adding-a-selector.md
