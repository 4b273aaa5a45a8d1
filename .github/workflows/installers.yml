name: Installers

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # The installers copy X11 libraries from the build system, and Debian 12's do not raise the
    # minimum glibc above Qt's 2.34. The chroot check needs privileges to mount file systems.
    container:
      image: python:3.15-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v7
      - run: python packaging/build.py linux
      - run: python packaging/check.py linux
      - uses: actions/upload-artifact@v7
        with:
          name: nnsel-linux
          path: dist/
          if-no-files-found: error
      - run: python packaging/start.py test

  windows-and-macos:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: windows, runner: windows-latest }
          - { system: macos, runner: macos-26 }  # the deployment target of PySide6's binaries
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - run: python packaging/build.py ${{ matrix.system }} --no-fallback
      - run: python packaging/check.py ${{ matrix.system }}
      - uses: actions/upload-artifact@v7
        with:
          name: nnsel-${{ matrix.system }}
          path: dist/
          if-no-files-found: error
      - run: python packaging/start.py test
