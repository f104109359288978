site_name: dataeff
site_description: How good is a learner when it gets few labelled examples?
site_dir: build/manual
use_directory_urls: false  # so that the pages can be opened from the disk
exclude_docs: |
  *.py
  __pycache__/

nav:
  - Home: index.md
  - Tutorials:
      - tutorial-benchmark.md
      - tutorial-own-data.md
  - How-to:
      - own-data.md
      - running.md
      - leaderboards.md
      - frozen.md
      - plugins.md
      - training.md
      - few-labels.md
      - protocols.md
      - clusters.md
      - publishing.md
  - Reference:
      - glossary.md
      - standard.md
      - own-files.md
      - trust.md
      - saved-models.md
      - commands.md
      - reports.md
      - verdicts.md
      - contract.md
      - training-loop.md
      - methods.md
      - heads.md
      - selectors.md
      - encoders.md
      - texts-and-tables.md
      - registry.md
      - performance.md
      - architecture.md
  - Results and API:
      - results.md
      - reproduction.md
      - api.md

theme:
  name: readthedocs
  highlightjs: false  # it would be loaded from the network; Pygments colours the code instead
  navigation_depth: 2
extra_css: [site.css]

hooks: [docs/site_hooks.py]
markdown_extensions:
  - codehilite: {noclasses: true, guess_lang: false}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
