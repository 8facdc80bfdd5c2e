# A trained model over HTTP, on this host's loopback. It needs no Redis. See docs/serving.md.
name: graphshot-serve

services:
  serve:
    image: graphshot
    build: {context: .., dockerfile: infra/Dockerfile}
    command: [serve, --model, /model, --host, 0.0.0.0]
    environment:
      GRAPHSHOT_TOKEN: ${GRAPHSHOT_TOKEN:?set GRAPHSHOT_TOKEN to a long random secret}
    ports: ["127.0.0.1:8000:8000"]
    volumes:
      - ${MODEL_DIR:?set MODEL_DIR to the folder that train wrote}:/model:ro
      - cache:/cache
    init: true
    restart: unless-stopped
    stop_grace_period: 70s

volumes:
  cache:
