package io.weft.cli.client;

import io.weft.api.Refusal;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.bus.Finding;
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
    Outage outage = new Outage(terminal, cluster.api());
    BlockingQueue<Finding> findings = subscribe();
    boolean again = false;
    for (long printed = 0; printed < count; ) {
      Finding finding = findings.take();
      if (finding.problem() != null) {
        cluster.sitOut(outage, finding.problem().toRefusal());
        findings = subscribe();
      } else if (finding.text() == null) {
        outage.end();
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
  private BlockingQueue<Finding> subscribe() {
    BlockingQueue<Finding> findings = new LinkedBlockingQueue<>(MAX_UNPRINTED + 1);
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
        .onFailure(cause -> findings.add(Finding.of(IoErrors.asRefusal(cause))));
    return findings;
  }
}
