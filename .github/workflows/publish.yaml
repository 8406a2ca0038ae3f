name: Publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/checks.yaml

  publish:
    needs: checks
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    # Names reach the shell only as quoted variables, never as text that GitHub pastes into a script.
    steps:
      - run: ': "${REGISTRY:?Set the repository variable REGISTRY to the host of the GitHub container registry}"'
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: azure/setup-helm@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ${{ env.REGISTRY }}
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - run: IMAGE="$REGISTRY/${GITHUB_REPOSITORY,,}" SOURCE="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" TAG="$GITHUB_REF_NAME" make publish
        env:
          GH_TOKEN: ${{ github.token }}
