package io.weft.cli.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import io.weft.protocol.exec.ExecFrame;
import io.weft.protocol.exec.ExecFrame.Type;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class FrameQueueTest {

  private final FrameQueue queue = new FrameQueue();

  @Test
  void framesOfAllSizesPassBetweenThreadsInOrder() throws InterruptedException {
    int[] sizes = {1, 0, ExecFrame.MAX_PAYLOAD_BYTES};
    List<ExecFrame> frames =
        IntStream.range(0, 300)
            .mapToObj(
                i ->
                    new ExecFrame(
                        i % 2 == 0 ? Type.STDOUT : Type.STDERR,
                        Buffer.buffer(Integer.toString(i % 10).repeat(sizes[i % 3]))))
            .toList();

    new Thread(() -> frames.forEach(queue::add)).start();

    for (ExecFrame frame : frames) {
      assertThat(queue.take()).isEqualTo(frame);
    }
  }

  @Test
  void aWaitingFrameDoesNotHoldOnToItsBuffer() throws InterruptedException {
    Buffer payload = Buffer.buffer("a");
    queue.add(new ExecFrame(Type.STDOUT, payload));

    payload.setString(0, "b");

    assertThat(queue.take().payload()).hasToString("a");
  }
}
