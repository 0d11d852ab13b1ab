# Asks for a seal after each merge. Copy it to the project's .github/workflows/ and fill in the capitals.
name: seal after merge
on:
  push:
    branches: [main]
permissions: {}
concurrency:
  group: seal
  cancel-in-progress: true
jobs:
  seal:
    uses: YOUR-ORG/SEALER/.github/workflows/seal.yml@main
    permissions:
      actions: read
      contents: write
      id-token: write
