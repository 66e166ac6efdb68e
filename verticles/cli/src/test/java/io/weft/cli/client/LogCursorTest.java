package io.weft.cli.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.protocol.logs.LogChunk;
import io.weft.sdk.internal.LogCalls;
import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class LogCursorTest {
  @Test
  void aReadAheadThatFailedBeforeItsTurnIsMadeAgain() {
    Queue<Future<LogCalls.Reply>> replies = new ArrayDeque<>();
    replies.add(Future.failedFuture(Refusal.unavailable("a takeover")));
    replies.add(Future.succeededFuture(new LogCalls.Reply(0, new LogChunk(0, 1, new byte[] {7}))));
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    LogCursor cursor =
        new LogCursor((offset, limit) -> replies.remove(), null, out::writeBytes, gap -> {});

    cursor.readAhead();
    cursor.printNext();

    assertThat(out.toByteArray()).containsExactly(7);
  }
}
