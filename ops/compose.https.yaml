# Added to compose.yaml, has the orchestrator serve HTTPS itself.
services:
  orchestrator:
    environment:
      REALMCAST_HTTPS: 0.0.0.0:8443
      REALMCAST_TLS_CERT: /tls/fullchain.pem
      REALMCAST_TLS_KEY: /tls/privkey.pem
    # A folder, since a mounted file would stay as it was when a renewal replaces it.
    volumes:
      - type: bind
        source: ${TLS_FOLDER:?set it in ops/.env, to the folder with fullchain.pem and privkey.pem}
        target: /tls
        read_only: true
    ports: ["443:8443"]
