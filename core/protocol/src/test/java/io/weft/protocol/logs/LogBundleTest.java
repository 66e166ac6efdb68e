package io.weft.protocol.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.ContainerId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogBundleTest {
  /** It never changes. */
  private static final String VERSION_1 =
      "574546544c4f4753"
          + "00000001"
          + "00000001"
          + "0000000000000002"
          + "0000000000000007"
          + "0000000000000002"
          + "000000000000000a"
          + "0000000000000040"
          + "0000000000000003"
          + "616263";

  @TempDir Path folder;

  @Test
  void aBundleOfVersion1OpensWholeAndALaterOneIsRefused() throws IOException {
    Path bundle = Files.write(folder.resolve("bundle"), HexFormat.of().parseHex(VERSION_1));
    LogChunk chunk =
        LogBundle.find(bundle, new ContainerId(2, 7), LogStream.STDERR).orElseThrow().read(0, 100);
    assertThat(List.of(chunk.offset(), chunk.logLength(), new String(chunk.bytes(), UTF_8)))
        .containsExactly(10L, 13L, "abc");

    Files.write(bundle, HexFormat.of().parseHex(VERSION_1.replaceFirst("00000001", "00000002")));
    assertThatThrownBy(() -> LogBundle.list(bundle)).hasMessageContaining("has format version 2");
  }

  @Test
  void everyLogIsFoundInAMergeOfBundlesThatOverlap() throws IOException {
    Path digits = Files.writeString(folder.resolve("digits"), "0123456789");
    List<LogBundle.Log> logs =
        IntStream.range(0, 9)
            .mapToObj(
                n ->
                    new LogBundle.Log(new ContainerId(1, 9 - n), LogStream.STDOUT, 0, digits, n, 2))
            .toList();
    LogBundle.write(folder.resolve("a"), logs.subList(0, 6));
    LogBundle.write(folder.resolve("b"), logs.subList(4, 9));
    Path merged = folder.resolve("merged");
    LogBundle.write(
        merged,
        Stream.concat(
                LogBundle.list(folder.resolve("a")).stream(),
                LogBundle.list(folder.resolve("b")).stream())
            .toList());

    assertThat(LogBundle.list(merged)).hasSize(9);
    for (LogBundle.Log log : logs) {
      assertThat(
              LogBundle.find(merged, log.container(), LogStream.STDOUT)
                  .orElseThrow()
                  .read(1, 5)
                  .bytes())
          .asString(UTF_8)
          .isEqualTo("" + (log.position() + 1));
      assertThat(LogBundle.find(merged, log.container(), LogStream.STDERR)).isEmpty();
    }
  }
}
