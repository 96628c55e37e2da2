# `make site` gathers the pages in build/manual, laid out as in the repository.
site_name: Turbo Regimes
docs_dir: ../build/manual
site_dir: ../build/site
use_directory_urls: false
theme: {name: readthedocs, highlightjs: false}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../build/links]
          options: {docstring_style: numpy, show_root_heading: true, show_root_full_path: false,
                    show_source: false, heading_level: 3, docstring_options: {warnings: false}}
nav:
  - README.md
  - Tutorials: [docs/tutorial-combustor.md, docs/tutorial-rotor.md]
  - How to:
      - docs/install.md
      - docs/mixing.md
      - docs/long-runs.md
      - docs/designs.md
      - docs/stall.md
      - docs/reports.md
      - docs/paraview.md
      - docs/scripting.md
      - examples/openfoam/README.md
  - Method: [docs/mixing-method.md, docs/stall-method.md, docs/stall-thresholds.md]
  - Reference:
      - docs/glossary.md
      - docs/formats.md
      - docs/settings.md
      - docs/api.md
      - docs/performance.md
      - CHANGELOG.md
      - CONTRIBUTING.md
