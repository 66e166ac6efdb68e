# On 'weft dev --nodes 2':  ./weft submit verticles/examples/word-count.yaml --fetch words
master:
  jar: target/examples.jar
  verticle: io.weft.examples.WordCount
  # These two are shipped. Real splits would be on a file system that is nearer to some nodes.
  files: [src/main/java/io/weft/examples/FitLine.java, src/main/java/io/weft/examples/PageRank.java]
  config:
    reducers: 2
    splits:
      - {path: FitLine.java, node: node2}
      - {path: PageRank.java, node: node1}
