package io.weft.container.data;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.shareddata.AsyncMap;
import io.weft.protocol.Blob;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A map that every verticle on the bus sees. */
final class SharedMap<K, V> implements AsyncMap<K, V> {
  private final String name;
  private final DataClient client;
  private final ValueCodec codec;

  SharedMap(String name, DataClient client, ValueCodec codec) {
    this.name = name;
    this.client = client;
    this.codec = codec;
  }

  @Override
  public Future<V> get(K key) {
    return call(() -> new DataCall.Get(name, codec.encode(key))).map(this::valueIn);
  }

  @Override
  public Future<Void> put(K key, V value) {
    return put(key, value, 0);
  }

  @Override
  public Future<Void> put(K key, V value, long ttl) {
    return write(key, value, ttl, DataCall.Condition.ALWAYS, null).mapEmpty();
  }

  @Override
  public Future<V> putIfAbsent(K key, V value) {
    return putIfAbsent(key, value, 0);
  }

  @Override
  public Future<V> putIfAbsent(K key, V value, long ttl) {
    return write(key, value, ttl, DataCall.Condition.IF_ABSENT, null).map(this::valueIn);
  }

  @Override
  public Future<V> remove(K key) {
    return write(key, null, 0, DataCall.Condition.ALWAYS, null).map(this::valueIn);
  }

  @Override
  public Future<Boolean> removeIfPresent(K key, V value) {
    return swap(key, value, null, 0);
  }

  @Override
  public Future<V> replace(K key, V value) {
    return replace(key, value, 0);
  }

  @Override
  public Future<V> replace(K key, V value, long ttl) {
    return write(key, value, ttl, DataCall.Condition.IF_PRESENT, null).map(this::valueIn);
  }

  @Override
  public Future<Boolean> replaceIfPresent(K key, V expected, V value) {
    return replaceIfPresent(key, expected, value, 0);
  }

  @Override
  public Future<Boolean> replaceIfPresent(K key, V expected, V value, long ttl) {
    return swap(key, expected, value, ttl);
  }

  @Override
  public Future<Void> clear() {
    return client.call(new DataCall.Clear(name)).mapEmpty();
  }

  @Override
  public Future<Integer> size() {
    return client.call(new DataCall.Size(name)).map(answer -> (int) answer.count());
  }

  @Override
  public Future<Set<K>> keys() {
    Set<K> keys = new LinkedHashSet<>();
    return list(true, page -> keys.add(codec.decode(page.next()))).map(keys);
  }

  @Override
  public Future<List<V>> values() {
    return entries().map(entries -> new ArrayList<>(entries.values()));
  }

  @Override
  public Future<Map<K, V>> entries() {
    Map<K, V> entries = new LinkedHashMap<>();
    return list(false, page -> entries.put(codec.decode(page.next()), codec.decode(page.next())))
        .map(entries);
  }

  /** Goes through the map page by page. {@code readOne} takes one entry's blobs off a page. */
  private Future<Void> list(boolean keysOnly, Consumer<Iterator<Blob>> readOne) {
    // One promise for all pages, since a chain of futures would complete recursively.
    Promise<Void> listed = Promise.promise();
    listFrom(new DataCall.Page(null, keysOnly), readOne, listed);
    return client.onCallersContext(listed.future());
  }

  private void listFrom(
      DataCall.Page page, Consumer<Iterator<Blob>> readOne, Promise<Void> listed) {
    client
        .call(new DataCall.Entries(name, page))
        .map(
            answer -> {
              List<Blob> blobs = answer.values();
              int end = answer.applied() ? blobs.size() : blobs.size() - 1;
              for (Iterator<Blob> each = blobs.subList(0, end).iterator(); each.hasNext(); ) {
                readOne.accept(each);
              }
              if (answer.applied()) {
                listed.complete();
              } else {
                listFrom(new DataCall.Page(blobs.get(end), page.keysOnly()), readOne, listed);
              }
              return answer;
            })
        .onFailure(listed::tryFail);
  }

  /**
   * Replaces or removes a key's value if it equals {@code expected}. The cluster compares bytes,
   * which may differ between equal values. In that case the write is repeated with the stored bytes
   * as the expected ones.
   */
  private Future<Boolean> swap(K key, V expected, @Nullable V value, long ttlMillis) {
    return write(
            key, value, ttlMillis, DataCall.Condition.IF_EXPECTED, () -> codec.encode(expected))
        .compose(
            first ->
                !first.applied() && expected.equals(valueIn(first))
                    ? write(
                        key,
                        value,
                        ttlMillis,
                        DataCall.Condition.IF_EXPECTED,
                        () -> first.values().get(0))
                    : Future.succeededFuture(first))
        .map(DataAnswer::applied);
  }

  private Future<DataAnswer> write(
      K key,
      @Nullable V value,
      long ttlMillis,
      DataCall.Condition condition,
      @Nullable Supplier<Blob> expected) {
    return call(
        () ->
            new DataCall.Write(
                name,
                codec.encode(key),
                value == null ? null : codec.encode(value),
                ttlMillis,
                condition,
                expected == null ? null : expected.get()));
  }

  /**
   * Builds the call inside a future, so that a value that cannot be encoded fails the future and
   * does not throw.
   */
  private Future<DataAnswer> call(Supplier<DataCall> call) {
    return Future.succeededFuture().compose(ready -> client.call(call.get()));
  }

  private @Nullable V valueIn(DataAnswer answer) {
    return answer.values().isEmpty() ? null : codec.decode(answer.values().get(0));
  }
}
