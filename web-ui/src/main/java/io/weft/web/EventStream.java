package io.weft.web;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.control.manager.Follower;
import io.weft.protocol.Codec;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ContainerReport;
import io.weft.rm.ResourceManagerVerticle;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Streams one app's updates as lines of JSON. While the client is behind, updates merge, so a slow
 * reader costs at most one report for each container and never holds up the cluster.
 */
final class EventStream implements Follower {
  private static final int CONTAINERS_PER_LINE = 500;

  private final NavigableMap<ContainerId, ContainerReport> unsent = new TreeMap<>();
  private final Exchange exchange;
  private final HttpServerResponse response;
  private @Nullable AppUpdate latest;

  EventStream(Exchange exchange) {
    this.exchange = exchange;
    this.response = exchange.response();
  }

  Future<?> follow(ResourceManagerVerticle manager) {

    exchange.request().resume();
    return manager
        .follow(exchange.caller(), exchange.path("app"), this)
        .onSuccess(unfollow -> exchange.keepAlive(this::keepAlive, unfollow));
  }

  @Override
  public void lost(Refusal reason) {
    exchange.fail(reason);
  }

  @Override
  public void update(AppUpdate update) {
    latest = update;
    update.containers().forEach(container -> unsent.put(container.id(), container));
    if (isWritable() && !response.headWritten()) {
      response
          .setChunked(true)
          .putHeader(HttpHeaders.CONTENT_TYPE, "application/x-ndjson")
          .drainHandler(drained -> send());
    }
    send();
  }

  private void send() {
    while (latest != null && isWritable()) {
      AppUpdate update = latest;
      List<ContainerReport> some = new ArrayList<>();
      while (some.size() < CONTAINERS_PER_LINE && !unsent.isEmpty()) {
        some.add(unsent.pollFirstEntry().getValue());
      }
      latest = unsent.isEmpty() ? null : update;
      boolean last = update.last() && unsent.isEmpty();
      Buffer line =
          Buffer.buffer(Codec.encode(new AppUpdate(update.app(), some, last))).appendString("\n");
      if (last) {
        response.end(line);
      } else {
        response.write(line);
      }
    }
  }

  private void keepAlive() {
    if (isWritable() && response.headWritten()) {
      response.write("\n");
    }
  }

  private boolean isWritable() {
    return !response.closed() && !response.ended() && !response.writeQueueFull();
  }
}
