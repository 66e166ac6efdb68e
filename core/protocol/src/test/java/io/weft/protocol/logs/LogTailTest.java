package io.weft.protocol.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ContainerId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LogTailTest {
  private static final ContainerId CONTAINER = new ContainerId(1, 1);

  @TempDir Path folder;
  private long bytesRead;

  @ParameterizedTest
  @CsvSource({
    "'', 1, ''",
    "/, 1, /",
    "a, 1, a",
    "a/b/, 0, ''",
    "a/b, 0, ''",
    "a/b/, 1, b/",
    "a/b, 1, b",
    "a/b/, 2, a/b/",
    "a/b/, 3, a/b/",
    "a///, 2, //",
    "/a, 1, a",
    "/a, 2, /a"
  })
  void linesAreCountedAsTailCountsThem(String log, int lines, String expected) throws IOException {
    assertThat(log.substring((int) startOfTail(log.replace('/', '\n'), 0, lines)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(ints = {8190, 8191, 8192, 8193, 3 << 20})
  void aLineMayEndAnywhereInABlockAndSpanMany(int length) throws IOException {
    String line = "x".repeat(length - 1) + "\n";

    assertThat(startOfTail(line.repeat(4), 0, 1)).isEqualTo(3L * length);
    assertThat(startOfTail(line.repeat(4), 0, 3)).isEqualTo(length);
  }

  @Test
  void theBytesReadDependOnTheTailAndNotOnTheLog() throws IOException {
    String log = "123456789\n".repeat(1_000_000);

    assertThat(startOfTail(log, 0, 0)).isEqualTo(10_000_000);
    assertThat(bytesRead).isZero();
    assertThat(startOfTail(log, 0, 10)).isEqualTo(9_999_900);
    assertThat(bytesRead).isEqualTo(8192);
    assertThat(startOfTail(log, 0, 10_000)).isEqualTo(9_900_000);
    assertThat(bytesRead).isBetween(100_000L, 200_000L);
  }

  @ParameterizedTest
  @ValueSource(ints = {5, 8192 - 7, 1 << 30})
  void aTailThatReachesIntoTheRotatedPartBeginsAtZero(int rotated) throws IOException {
    assertThat(startOfTail("ut\nb\nc\n", rotated, 2)).isEqualTo(rotated + 3);
    assertThat(startOfTail("ut\nb\nc\n", rotated, 3)).isZero();
    assertThat(bytesRead).isEqualTo(7);
  }

  @Test
  void whatIsWrittenDuringTheSearchDoesNotCount() {
    LogTail tail = new LogTail(6, 1, LogChunk.MAX_BYTES);
    LogChunk grown = new LogChunk(2, 10, "b\nc\nd\ne\n".getBytes(UTF_8));

    tail.accept(grown);

    assertThat(tail.start()).isEqualTo(4);
    assertThat(grown.asOf(tail.end()).bytes()).asString(UTF_8).isEqualTo("b\nc\n");
  }

  private long startOfTail(String kept, long rotated, int lines) throws IOException {
    Path file = Files.writeString(folder.resolve("log"), kept);
    LogBundle.Log log =
        new LogBundle.Log(CONTAINER, LogStream.STDOUT, rotated, file, 0, kept.length());
    LogTail tail = new LogTail(rotated + kept.length(), lines, Long.MAX_VALUE);
    bytesRead = 0;
    while (!tail.isFound()) {
      LogChunk block = log.read(tail.nextOffset(), tail.nextBytes());
      bytesRead += block.bytes().length;
      tail.accept(block);
    }
    return tail.start();
  }
}
