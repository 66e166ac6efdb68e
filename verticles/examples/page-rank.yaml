# ./weft submit verticles/examples/page-rank.yaml --wait && ./weft logs last
master:
  jar: target/examples.jar
  verticle: io.weft.examples.PageRank
  files: [links.txt]
  config: {links: links.txt, workers: 3, steps: 20}
