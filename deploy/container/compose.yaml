# One server. In this folder:
#   docker compose run --rm nescd nescd --tokens /var/lib/nescd/tokens --new-token team-one
#   docker compose up -d
services:
  nescd:
    image: nescd:0.1.0
    build:
      context: ../..
      dockerfile: deploy/container/Containerfile
    # Plain HTTP, so only for this machine unless NESCD_ADDRESS says otherwise.
    ports: ["${NESCD_ADDRESS:-127.0.0.1}:6502:6502"]
    volumes:
      - cache:/var/cache/nescd
      - tokens:/var/lib/nescd
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 60s

volumes:
  cache:
  tokens:
