# On 'weft dev --nodes 2':  ./weft submit verticles/examples/word-count.yaml --fetch words
master:
  jar: target/examples.jar
  verticle: io.weft.examples.WordCount
  # These two are shipped. Real splits would be on a file system that is nearer to some nodes.
  files: [../../docs/jobs.md, ../../docs/services.md]
  config:
    reducers: 2
    splits:
      - {path: jobs.md, node: node2}
      - {path: services.md, node: node1}
