package io.weft.cli.stdin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.weft.api.Refusal;
import io.weft.protocol.StdinWrite;
import io.weft.protocol.report.StdinReport;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The sender and its sources, with a function in place of the task. */
class StdinSenderTest {
  private final List<StdinWrite> writes = new CopyOnWriteArrayList<>();
  private final List<String> notices = new CopyOnWriteArrayList<>();

  @Test
  void aProxyThatFailsAndTakesOnlySmallBodiesLosesNothing() throws IOException {
    StdinSender sender =
        start(
            zeros(300_000),
            write -> {
              if (writes.size() <= 2) {
                throw Refusal.failed("HTTP 500");
              }
              if (write.data().length() > 20_000) {
                throw new Refusal(Refusal.Kind.TOO_LARGE, "HTTP 413");
              }
              return readAll(write);
            });
    try (sender) {
      await()
          .until(
              () ->
                  writes.stream()
                      .anyMatch(
                          write ->
                              write.next() == StdinWrite.Next.END
                                  && write.data().length() <= 20_000));
    }

    assertThat(notices).isEmpty();
  }

  @Test
  void theInputIsLostIfTheLeastWriteIsTooLarge() throws IOException {
    StdinSender sender =
        start(
            zeros(300_000),
            write -> {
              throw new Refusal(Refusal.Kind.TOO_LARGE, "HTTP 413");
            });
    try (sender) {
      await().until(() -> writes.stream().anyMatch(write -> write.next() == StdinWrite.Next.LOST));
    }

    assertThat(notices).singleElement().asString().contains("HTTP 413");
  }

  @Test
  void afterTheEndNothingIsSentUntilANewAttemptRuns() throws IOException {
    AtomicInteger attempt = new AtomicInteger(1);
    try (StdinSender sender =
        start(
            zeros(5),
            write ->
                write.attempt() == attempt.get()
                    ? readAll(write)
                    : new StdinReport(attempt.get(), true, 0, 0))) {
      await()
          .during(Duration.ofMillis(300))
          .until(() -> writes.stream().anyMatch(write -> write.next() == StdinWrite.Next.END));
      assertThat(writes.get(writes.size() - 1).next()).isEqualTo(StdinWrite.Next.END);

      sender.attemptRuns(attempt.incrementAndGet());

      await()
          .until(
              () ->
                  writes.stream()
                      .anyMatch(write -> write.attempt() == 2 && write.data().length() == 5));
    }
  }

  @Test
  void anIdlePipeMakesNoCall() throws IOException {
    Pipe pipe = Pipe.open();

    start(StreamSource.start(pipe.source(), false), StdinSenderTest::readAll).close();

    pipe.sink().close();
    assertThat(writes).isEmpty();
  }

  @Test
  void aStreamIsRepeatedOnlyWhileItsStartIsKept() throws Exception {
    InputSource source = zeros(StreamSource.KEPT_BYTES + 1);
    Duration patience = Duration.ofSeconds(30);
    assertThat(source.read(0, 3, patience).bytes().length()).isEqualTo(3);
    assertThat(source.read(0, 3, patience).bytes().length()).isEqualTo(3);

    assertThat(source.read(StreamSource.KEPT_BYTES, 3, patience).bytes().length()).isOne();

    assertThatThrownBy(() -> source.read(0, 3, patience)).hasMessageContaining("from its start");
  }

  @Test
  void aSharedFileIsNeverSetBack(@TempDir Path folder) throws IOException {
    try (FileChannel file =
        FileChannel.open(Files.writeString(folder.resolve("list"), "a b c d"))) {
      FileSource source = new FileSource(file);
      source.giveBack(2);
      assertThat(file.position()).isEqualTo(2);

      file.position(6);
      source.giveBack(0);
      source.giveBack(2);
      assertThat(file.position()).isEqualTo(6);
    }
  }

  private StdinSender start(InputSource source, Function<StdinWrite, StdinReport> task) {
    return new StdinSender(
            source,
            write -> {
              writes.add(write);
              return task.apply(write);
            },
            notices::add,
            () -> false)
        .start();
  }

  private static InputSource zeros(int count) {
    return StreamSource.start(
        Channels.newChannel(new ByteArrayInputStream(new byte[count])), false);
  }

  private static StdinReport readAll(StdinWrite write) {
    long end = write.offset() + write.data().length();
    return new StdinReport(write.attempt(), write.next() == StdinWrite.Next.MORE, end, end);
  }
}
