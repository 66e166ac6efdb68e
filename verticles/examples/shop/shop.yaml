# The manual walks through this in docs/shop.md.
name: shop
services:
  db:
    command: [./start-postgres, "${WEFT_VOLUME_DATA}", -h, "${WEFT_HOST}", -p, "${WEFT_PORT_PG}"]
    files: [start-postgres]
    memory: 512MiB
    ports: [pg]
    volumes: [data]
    secrets: {PASSWORD: {secret: db-password}}
    check: {command: [pg_isready, -U, shop, -d, postgres, -h, "${WEFT_HOST}", -p, "${WEFT_PORT_PG}"]}
  worker:
    jar: target/shop-worker.jar
    instances: 2
    cpus: 0.25
    uses: [db]
    env:
      PGHOST: "${WEFT_SERVICE_DB_PG_HOST}"
      PGPORT: "${WEFT_SERVICE_DB_PG_PORT}"
      PGUSER: shop
      PGDATABASE: postgres
    secrets: {PGPASSWORD: {secret: db-password}}
  web:
    jar: target/shop.jar
    instances: 2
    cpus: 0.25
    ports: [http]
    config: {host: "${WEFT_HOST}", port: "${WEFT_PORT_HTTP}", banner: Welcome to the shop}
    check: {http: /}
    expose: 8080
