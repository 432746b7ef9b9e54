# Copy to .gitlab-ci.yml in a game's repository, and set these CI/CD variables:
#   NESCD_PACKAGE   the address of the package from `make deb`
#   NESCD_SERVER    a server; optional
#   NESCD_TOKEN     its token, masked; optional
rom:
  image: debian:12-slim
  before_script:
    - apt-get update
    - apt-get install -y --no-install-recommends ca-certificates curl
    - curl --fail --location --output /tmp/nescd.deb "$NESCD_PACKAGE"
    - apt-get install -y --no-install-recommends /tmp/nescd.deb
  script:
    - nescd-client build --fallback --deny-warnings -o out/game.nes
    - nescd-client test --fallback --junit out/junit.xml
  artifacts:
    when: always
    paths: [out]
    reports:
      junit: out/junit.xml
