name: primes
master:
  jar: ../../target/examples.jar
  verticle: io.weft.examples.CountPrimes
  config: {limit: 100000, parts: 4}
