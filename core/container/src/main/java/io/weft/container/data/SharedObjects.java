package io.weft.container.data;

import io.vertx.core.Future;
import io.vertx.core.shareddata.AsyncMap;
import io.vertx.core.shareddata.Counter;
import io.vertx.core.shareddata.Lock;

/**
 * Makes the maps, counters and locks that {@code vertx.sharedData()} returns.
 *
 * @param classes loads the types of the values in maps
 */
public record SharedObjects(DataClient client, ClassLoader classes) {
  private static final int MAX_NAME_LENGTH = 1000;

  public <K, V> Future<AsyncMap<K, V>> map(String name) {
    return checked(name).map(valid -> new SharedMap<>(name, client, new ValueCodec(classes)));
  }

  public Future<Counter> counter(String name) {
    return checked(name).map(valid -> new SharedCounter(name, client));
  }

  public Future<Lock> lock(String name, long timeoutMillis) {
    return checked(name).compose(valid -> client.lock(name, timeoutMillis));
  }

  private static Future<String> checked(String name) {
    return name.length() <= MAX_NAME_LENGTH
        ? Future.succeededFuture(name)
        : Future.failedFuture(
            "a shared object's name has at most " + MAX_NAME_LENGTH + " characters");
  }
}
