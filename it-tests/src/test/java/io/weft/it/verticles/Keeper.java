package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.json.JsonObject;
import io.vertx.core.shareddata.AsyncMap;
import io.vertx.core.shareddata.SharedData;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Uses shared data when it is told to. Each instance has the addresses that end in its index. */
public final class Keeper extends VerticleBase {
  @Override
  public Future<?> start() {
    SharedData shared = vertx.sharedData();
    Future<AsyncMap<String, Object>> map = shared.getAsyncMap("things");
    return Future.all(
        serve(
            "put",
            text ->
                map.compose(it -> it.put("key", new JsonObject().put("text", text))).map("stored")),
        serve("swap", text -> map.compose(Keeper::swapWhatWasRead).map(String::valueOf)),
        serve("get", key -> map.compose(it -> it.get(key)).map(String::valueOf)),
        serve("hold", name -> shared.getLockWithTimeout(name, 60_000).map("held")),
        serve("try", name -> shared.getLockWithTimeout(name, 200).map("held").otherwise("taken")),
        serve(
            "add", times -> map.compose(it -> addMany(it, Integer.parseInt(times))).map("added")));
  }

  /** A set that was read has other bytes than the one that was stored. */
  private static Future<Boolean> swapWhatWasRead(AsyncMap<String, Object> map) {
    return map.put("set", new HashSet<>(Set.of("a")))
        .compose(stored -> map.get("set"))
        .compose(read -> map.replaceIfPresent("set", read, "new"));
  }

  /** All at once, and each as a read and a write that only the lock keeps apart from the others. */
  private Future<?> addMany(AsyncMap<String, Object> map, int times) {
    return Future.all(
        IntStream.range(0, times)
            .mapToObj(
                n ->
                    vertx
                        .sharedData()
                        .withLock(
                            "sum",
                            60_000,
                            () ->
                                map.get("sum")
                                    .compose(
                                        sum ->
                                            map.put("sum", sum == null ? 1 : (Integer) sum + 1))))
            .toList());
  }

  private Future<Void> serve(String verb, Function<String, Future<String>> action) {
    return vertx
        .eventBus()
        .<String>consumer(
            verb + System.getenv("WEFT_INDEX"),
            call ->
                action
                    .apply(call.body())
                    .onComplete(call::reply, cause -> call.fail(1, cause.getMessage())))
        .completion();
  }
}
