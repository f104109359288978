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
  - Your own data:
      - own-data.md
      - own-files.md
      - trust.md
      - saved-models.md
  - Benchmarks and results:
      - standard.md
      - numbers.md
      - tags.md
      - reproduction.md
      - experiments.md
      - results.md
      - Interactive leaderboard: leaderboard.html
  - Experiments:
      - running.md
      - protocols.md
      - leaderboards.md
      - verdicts.md
      - publishing.md
      - clusters.md
  - Methods and data:
      - plugins.md
      - heads.md
      - encoders.md
      - selectors.md
      - training.md
      - methods.md
      - datasets.md
  - Reference:
      - glossary.md
      - commands.md
      - reports.md
      - contract.md
      - api.md
      - registry.md
      - performance.md
      - architecture.md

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
