package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.VerticleBase;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.Session;
import io.vertx.ext.web.handler.SessionHandler;
import io.vertx.ext.web.sstore.ClusteredSessionStore;
import io.vertx.ext.web.sstore.SessionStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Keeps sessions in Vert.x Web's clustered store. Over HTTP it counts a session's visits, and over
 * the bus it makes and uses many sessions at once. Each instance has the addresses that end in its
 * index.
 */
public final class Logins extends VerticleBase {
  private static final int AT_ONCE = 64;
  private static final int BURSTS_PER_SECOND = 100;

  private final List<String> ids = new ArrayList<>();
  private final Random random = new Random(1);
  private SessionStore store;
  private boolean loading;
  private long requests;
  private Future<?> load = Future.succeededFuture();

  @Override
  public Future<?> start() {
    store = ClusteredSessionStore.create(vertx);
    SessionHandler sessions = SessionHandler.create(store);
    Router router = Router.router(vertx);
    router.route().handler(sessions);
    router.get("/visit").respond(request -> Future.succeededFuture(visit(request.session())));
    router
        .get("/flushed")
        .respond(
            request -> {
              int visits = visit(request.session());
              return sessions.flush(request).map(visits);
            });
    return Future.all(
        vertx
            .createHttpServer()
            .requestHandler(router)
            .listen(Integer.parseInt(System.getenv("WEFT_PORT_HTTP")), System.getenv("WEFT_HOST")),
        serve("login", words -> login(words[0], words[1], words[2])),
        serve("load", words -> startLoad(words[0])),
        serve("rest", words -> endLoad()),
        serve("size", words -> store.size()),
        serve("clear", words -> store.clear()),
        serve(
            "keys",
            words ->
                vertx
                    .sharedData()
                    .getAsyncMap(ClusteredSessionStore.DEFAULT_SESSION_MAP_NAME)
                    .compose(map -> Future.all(map.keys(), map.values()))
                    .map(
                        both ->
                            both.<Set<?>>resultAt(0).size()
                                + " "
                                + both.<List<?>>resultAt(1).size())));
  }

  private static int visit(Session session) {
    int visits = session.<Integer>get("visits") == null ? 1 : session.<Integer>get("visits") + 1;
    session.put("visits", visits);
    return visits;
  }

  /** Makes sessions that all expire at one time. */
  private Future<?> login(long count, long bytes, long expiresAtMillis) {
    ids.clear();
    return repeat(
        () -> ids.size() < count,
        () -> {
          Session session =
              store.createSession(Math.max(1, expiresAtMillis - System.currentTimeMillis()));
          byte[] data = new byte[(int) bytes];
          random.nextBytes(data);
          ids.add(session.id());
          return store.put(session.put("cart", data));
        });
  }

  /** With a rate of 0, each request follows an answer at once. */
  private Future<?> startLoad(long perSecond) {
    loading = true;
    requests = 0;
    if (perSecond == 0) {
      load = repeat(() -> loading, this::request);
    } else {
      Promise<Void> ended = Promise.promise();
      load = ended.future();
      vertx.setPeriodic(
          1000 / BURSTS_PER_SECOND,
          timer -> {
            if (loading) {
              LongStream.range(0, perSecond / BURSTS_PER_SECOND)
                  .forEach(each -> request().onFailure(ended::tryFail));
            } else {
              vertx.cancelTimer(timer);
              ended.tryComplete();
            }
          });
    }
    return Future.succeededFuture();
  }

  /** Returns how many requests were answered, or fails if one has. */
  private Future<?> endLoad() {
    loading = false;
    return load.map(ended -> requests);
  }

  /** What a session handler does with the store for one request. */
  private Future<?> request() {
    return store
        .get(ids.get(random.nextInt(ids.size())))
        .compose(store::put)
        .onSuccess(stored -> requests++);
  }

  private static Future<?> repeat(BooleanSupplier goesOn, Supplier<Future<?>> step) {
    List<Future<Void>> loops = new ArrayList<>();
    for (int loop = 0; loop < AT_ONCE; loop++) {
      Promise<Void> ended = Promise.promise();
      repeat(goesOn, step, ended);
      loops.add(ended.future());
    }
    return Future.all(loops).mapEmpty();
  }

  private static void repeat(
      BooleanSupplier goesOn, Supplier<Future<?>> step, Promise<Void> ended) {
    if (goesOn.getAsBoolean()) {
      step.get().onComplete(done -> repeat(goesOn, step, ended), ended::fail);
    } else {
      ended.complete();
    }
  }

  /** A message's body is some numbers. */
  private Future<Void> serve(String verb, Function<long[], Future<?>> action) {
    return vertx
        .eventBus()
        .<String>consumer(
            verb + System.getenv("WEFT_INDEX"),
            call ->
                action
                    .apply(Stream.of(call.body().split(" ")).mapToLong(Long::parseLong).toArray())
                    .onComplete(
                        result -> call.reply(String.valueOf(result)),
                        cause -> call.fail(1, cause.toString())))
        .completion();
  }
}
