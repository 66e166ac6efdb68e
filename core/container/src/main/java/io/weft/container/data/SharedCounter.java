package io.weft.container.data;

import io.vertx.core.Future;
import io.vertx.core.shareddata.Counter;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;

/** A counter that every verticle on the bus sees. */
record SharedCounter(String name, DataClient client) implements Counter {
  @Override
  public Future<Long> get() {
    return addAndGet(0);
  }

  @Override
  public Future<Long> incrementAndGet() {
    return addAndGet(1);
  }

  @Override
  public Future<Long> getAndIncrement() {
    return getAndAdd(1);
  }

  @Override
  public Future<Long> decrementAndGet() {
    return addAndGet(-1);
  }

  @Override
  public Future<Long> addAndGet(long amount) {
    return client.call(new DataCall.Add(name, amount)).map(DataAnswer::count);
  }

  @Override
  public Future<Long> getAndAdd(long amount) {
    return addAndGet(amount).map(sum -> sum - amount);
  }

  @Override
  public Future<Boolean> compareAndSet(long expected, long value) {
    return client.call(new DataCall.CompareAndSet(name, expected, value)).map(DataAnswer::applied);
  }
}
