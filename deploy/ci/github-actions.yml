# Copy to .github/workflows/rom.yml in a game's repository, and set in its settings:
#   variable NESCD_PACKAGE   the address of the package from `make deb`
#   variable NESCD_SERVER    a server; optional
#   secret   NESCD_TOKEN     its token; optional
name: ROM
on: [push, pull_request]
permissions:
  contents: read

jobs:
  rom:
    runs-on: ubuntu-latest
    container: debian:12-slim
    env:
      NESCD_PACKAGE: ${{ vars.NESCD_PACKAGE }}
      # A pull request from a fork gets no secret, and builds locally.
      NESCD_SERVER: ${{ secrets.NESCD_TOKEN && vars.NESCD_SERVER }}
      NESCD_TOKEN: ${{ secrets.NESCD_TOKEN }}
    steps:
      - name: Install nescd
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates curl
          curl --fail --location --output /tmp/nescd.deb "$NESCD_PACKAGE"
          apt-get install -y --no-install-recommends /tmp/nescd.deb
      - uses: actions/checkout@v4
      - run: nescd-client build --fallback --deny-warnings -o out/game.nes
      - run: nescd-client test --fallback --junit out/junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: rom
          path: out
