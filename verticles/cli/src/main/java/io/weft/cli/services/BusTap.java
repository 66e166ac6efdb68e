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
 * Prints the messages to one address, and listens again when the instance that it listens through
 * ends.
 */
public final class BusTap {
  private static final int MAX_UNPRINTED = 10_000;

  private final Connection cluster;
  private final Terminal terminal;
  private final String app;
  private final String address;

  public BusTap(Connection cluster, Terminal terminal, String app, String address) {
    this.cluster = cluster;
    this.terminal = terminal;
    this.app = app;
    this.address = address;
  }

  public void print(long count) throws InterruptedException {
    Backoff backoff = new Backoff(terminal, cluster.api());
    BlockingQueue<InstanceReply> findings = subscribe();
    boolean again = false;
    for (long printed = 0; printed < count; ) {
      InstanceReply finding = findings.take();
      if (finding.problem() != null) {
        cluster.sitOut(backoff, finding.problem().toRefusal());
        findings = subscribe();
      } else if (finding.text() == null) {
        backoff.end();
        terminal.notice(
            again
                ? "listening again; messages may have been missed"
                : "listening to '" + address + "'");
        again = true;
      } else {
        terminal.result(finding.text());
        printed++;
      }
    }
  }

  /** The last place in the queue is kept for the reason why the stream ended. */
  private BlockingQueue<InstanceReply> subscribe() {
    BlockingQueue<InstanceReply> findings = new LinkedBlockingQueue<>(MAX_UNPRINTED + 1);
    cluster
        .api()
        .listen(
            app,
            address,
            finding -> {
              if (findings.size() >= MAX_UNPRINTED) {
                throw Refusal.failed("the messages come faster than they are read");
              }
              findings.add(finding);
            })
        .onFailure(cause -> findings.add(InstanceReply.of(IoErrors.asRefusal(cause))));
    return findings;
  }
}
