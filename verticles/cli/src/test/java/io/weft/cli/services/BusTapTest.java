package io.weft.cli.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cli.RecordingTerminal;
import io.weft.cli.ScriptedCluster;
import io.weft.cli.client.Connection;
import io.weft.protocol.bus.InstanceReply;
import org.junit.jupiter.api.Test;

class BusTapTest {
  @Test
  void aReaderMayLeaveOnceItHasTheLastMessage() throws InterruptedException {
    RecordingTerminal terminal = new RecordingTerminal();
    try (ScriptedCluster cluster = new ScriptedCluster()) {
      Connection connection =
          cluster.connect(
              terminal,
              request -> {
                ScriptedCluster.sendLine(request, InstanceReply.of("one"));
                ScriptedCluster.sendLine(request, InstanceReply.of("two"));
              });

      new BusTap(connection, terminal, "shop", "orders").print(2);
    }

    assertThat(terminal.events()).containsExactly("one", RecordingTerminal.UNWATCHED, "two");
  }
}
