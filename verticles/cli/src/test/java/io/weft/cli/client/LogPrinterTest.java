package io.weft.cli.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.weft.cli.RecordingTerminal;
import io.weft.cli.ScriptedCluster;
import io.weft.protocol.Codec;
import io.weft.protocol.Headers;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;

class LogPrinterTest {
  private final ServiceReports reports = new ServiceReports();
  private final AtomicInteger readsOfSecondLog = new AtomicInteger();

  @Test
  void logsKeepTheirOrderWhenANodeIsSilentForAMoment() throws InterruptedException {
    for (int index = 0; index < 3; index++) {
      reports.add("web", index, 3, "ENDED");
    }
    RecordingTerminal terminal = new RecordingTerminal();
    try (ScriptedCluster cluster = new ScriptedCluster()) {
      LogPrinter printer =
          new LogPrinter(
              cluster.connect(terminal, this::answer), terminal, LogSelection.ALL, false);

      assertThat(printer.printApp("shop", null, false)).isTrue();
    }

    assertThat(terminal.events()).containsExactly("1", "2", "3");
  }

  /** Each log holds its container's number. The second one fails twice. */
  private void answer(HttpServerRequest request) {
    String number = StringUtils.substringBetween(request.path(), "/c-1-", "/");
    if (number == null) {
      request.response().end(Buffer.buffer(Codec.encode(reports.app(3))));
    } else if (number.equals("2") && readsOfSecondLog.incrementAndGet() <= 2) {
      request.response().setStatusCode(503).end();
    } else {
      request
          .response()
          .putHeader(Headers.LOG_OFFSET, "0")
          .putHeader(Headers.LOG_LENGTH, String.valueOf(ServiceReports.LOG_BYTES))
          .end(number + "\n");
    }
  }
}
