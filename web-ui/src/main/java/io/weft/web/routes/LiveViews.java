package io.weft.web.routes;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.weft.protocol.Codec;
import io.weft.rm.service.ResourceManagerService;
import io.weft.web.http.Exchange;
import io.weft.web.http.FairQueue;
import io.weft.web.view.Query;
import io.weft.web.view.Views;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Streams what the pages show: first all of a view, and then what changes in it. A view is worked
 * out again when the state has changed, once for all who share it.
 */
public final class LiveViews {

  private static final long REST_MILLIS = 80;

  /** About what one value takes in a tree of JSON, without its text. */
  private static final int NODE_BYTES = 100;

  private record Answer(Supplier<?> view, long changes) {}

  /** Each line of a stream. */
  private record Line(long nowMillis, List<List<Object>> steps) {}

  private record Update(JsonNode shown, long bytes, Buffer change) {}

  private final Map<Query, Feed> feeds = new HashMap<>();
  private final Vertx vertx;
  private final ResourceManagerService service;
  private final FairQueue queue;

  public LiveViews(Vertx vertx, ResourceManagerService service) {
    this.vertx = vertx;
    this.service = service;
    this.queue = new FairQueue(vertx);
  }

  public Future<?> watch(Exchange exchange) {
    Map<String, String> parameters = new TreeMap<>();
    exchange.request().params().forEach(parameters::put);
    Feed feed =
        feeds.computeIfAbsent(
            new Query(exchange.path("view"), exchange.caller(), parameters),
            query -> new Feed(query, exchange::take));
    Viewer viewer = new Viewer(exchange);

    exchange.request().resume();

    feed.add(viewer);
    exchange.whenOver(() -> feed.remove(viewer));
    return Future.succeededFuture();
  }

  private static Buffer line(List<List<Object>> steps) {
    return Buffer.buffer(Codec.encode(new Line(System.currentTimeMillis(), steps)))
        .appendString("\n");
  }

  private static long weigh(JsonNode tree) {
    long bytes = (long) NODE_BYTES + (tree.isTextual() ? tree.asText().length() : 0);
    for (JsonNode part : tree) {
      bytes += weigh(part);
    }
    return bytes;
  }

  private final class Feed {
    private final Set<Viewer> audience = new LinkedHashSet<>();
    private final Query query;
    private final LongFunction<Runnable> quota;
    private final long keepAlive =
        vertx.setPeriodic(Exchange.KEEP_ALIVE_MILLIS, due -> send(line(List.of())));
    private @Nullable JsonNode shown;

    /** All that is shown as one line, made once for those who need it at about the same time. */
    private @Nullable Buffer whole;

    private Runnable release = () -> {};
    private Runnable withdraw = () -> {};
    private boolean over;

    Feed(Query query, LongFunction<Runnable> quota) {
      this.query = query;
      this.quota = quota;
    }

    void add(Viewer viewer) {
      audience.add(viewer);
      if (audience.size() == 1) {
        refresh();
      } else if (shown != null) {
        viewer.send(whole(), this::whole);
      }
    }

    void remove(Viewer viewer) {
      if (audience.remove(viewer) && audience.isEmpty()) {
        close();
      }
    }

    private void refresh() {
      if (over) {
        return;
      }
      queue
          .run(query.caller().user(), withdrawal -> withdraw = withdrawal, this::publish)
          .compose(
              changes -> vertx.timer(REST_MILLIS).compose(rested -> service.awaitChange(changes)))
          .onComplete(changed -> refresh(), this::fail);
    }

    /** Returns the count of the engine's changes that it has shown. */
    private Future<Long> publish(FairQueue.Meter meter) {
      return service
          .read(
              query.caller(),
              cluster ->
                  meter.time(() -> new Answer(Views.answer(cluster, query), cluster.changes())))
          .compose(
              answer ->
                  compare(answer.view())
                      .map(
                          update -> {
                            show(update);
                            return answer.changes();
                          }));
    }

    private Future<Update> compare(Supplier<?> view) {
      JsonNode before = shown;
      return service
          .cluster()
          .lastKnownReport()
          .compose(
              cluster ->
                  vertx.executeBlocking(
                      () -> {
                        JsonNode after =
                            Codec.tree(
                                Map.of(
                                    "cluster",
                                    cluster,
                                    "caller",
                                    query.caller(),
                                    "view",
                                    view.get()));
                        return new Update(after, weigh(after), line(Delta.between(before, after)));
                      },
                      false));
    }

    private void show(Update update) {
      if (!over) {
        releaseShown();
        release = quota.apply(update.bytes());
        shown = update.shown();
        send(update.change());
      }
    }

    private void send(Buffer change) {
      whole = null;
      if (shown != null) {
        List.copyOf(audience).forEach(viewer -> viewer.send(change, this::whole));
      }
    }

    private Buffer whole() {
      if (whole == null) {
        whole = line(Delta.between(null, requireNonNull(shown)));
      }
      return whole;
    }

    private void releaseShown() {
      release.run();
      release = () -> {};
    }

    private void fail(Throwable cause) {
      close();
      List.copyOf(audience).forEach(viewer -> viewer.fail(cause));
    }

    private void close() {
      over = true;
      vertx.cancelTimer(keepAlive);
      feeds.remove(query, this);
      releaseShown();
      withdraw.run();
    }
  }
}
