package io.weft.cli.services;

import io.weft.api.Refusal;
import io.weft.cli.client.Backoff;
import io.weft.cli.client.Connection;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.document.IoErrors;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Prints the messages that are sent to one address of an app's bus. The tap listens through one
 * instance, and subscribes again when that instance ends.
 */
final class BusTap {
  private static final int MAX_UNPRINTED = 10_000;

  private final Connection cluster;
  private final Terminal terminal;
  private final String app;
  private final String address;

  BusTap(Connection cluster, Terminal terminal, String app, String address) {
    this.cluster = cluster;
    this.terminal = terminal;
    this.app = app;
    this.address = address;
  }

  void print(long count) throws InterruptedException {
    Backoff backoff = new Backoff(terminal, cluster.api());
    BlockingQueue<InstanceReply> replies = subscribe();
    boolean again = false;
    for (long printed = 0; printed < count; ) {
      InstanceReply reply = replies.take();
      if (reply.problem() != null) {
        cluster.pauseOrThrow(backoff, reply.problem().toRefusal());
        replies = subscribe();
      } else if (reply.text() == null) {
        backoff.reset();
        terminal.notice(
            again
                ? "listening again; messages may have been missed"
                : "listening to '" + address + "'");
        again = true;
      } else {
        printed++;
        if (printed == count) {
          terminal.stopWatchingReader();
        }
        terminal.result(reply.text());
      }
    }
  }

  /** The last place in the queue is kept for the reason why the stream ended. */
  private BlockingQueue<InstanceReply> subscribe() {
    BlockingQueue<InstanceReply> replies = new LinkedBlockingQueue<>(MAX_UNPRINTED + 1);
    cluster
        .api()
        .listen(
            app,
            address,
            reply -> {
              if (replies.size() >= MAX_UNPRINTED) {
                throw Refusal.failed("the messages come faster than they are read");
              }
              replies.add(reply);
            })
        .onFailure(cause -> replies.add(InstanceReply.of(IoErrors.asRefusal(cause))));
    return replies;
  }
}
