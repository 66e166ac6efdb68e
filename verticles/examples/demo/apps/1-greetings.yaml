name: greetings
queue: production.services
services:
  greeter:
    jar: ../../target/examples.jar
    verticle: io.weft.examples.Greeter
    instances: 2
    config: {greeting: hi}
  gateway:
    jar: ../../target/examples.jar
    verticle: io.weft.examples.Gateway
    ports: [http]
    config: {host: "${WEFT_HOST}", port: "${WEFT_PORT_HTTP}"}
    check: {http: /health}
