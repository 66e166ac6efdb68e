name: fit-line
queue: research
priority: 1
master:
  jar: ../../target/examples.jar
  verticle: io.weft.examples.FitLine
  config: {workers: 2, shards: 4, rounds: 3000}
