package io.weft.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.weft.api.ContainerId;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeOrder;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CodecTest {
  @Test
  void aFrameHasAPlainFormThatNamesNoJavaClass() {
    Frame frame =
        new Frame.Orders(
            2, "s", 5, List.of(new NodeOrder.Stop(new ContainerId(2, 41), Duration.ofSeconds(2))));
    String json =
        """
        {"type":"Orders","epoch":2,"session":"s","first":5,"orders":[{"type":"Stop","container":"c-2-41","grace":"PT2S"}]}""";
    assertThat(Codec.encode(frame)).asString(UTF_8).isEqualTo(json);
    assertThat(decode(json)).isEqualTo(frame);
  }

  @Test
  void aRenamedRecordKeepsItsPinnedName() {
    RouteUpdate update = new RouteUpdate.Snapshot(List.of(), List.of());
    byte[] json = Codec.encode(update);
    assertThat(json).asString(UTF_8).startsWith("{\"type\":\"Picture\"");
    assertThat(Codec.decode(json, RouteUpdate.class)).isEqualTo(update);
  }

  @Test
  void aFieldFromALaterVersionIsSkipped() {
    assertThat(decode("{\"type\":\"Probe\",\"later\":[1],\"session\":\"s\"}"))
        .isEqualTo(new Frame.Probe("s"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "null",
        "{}",
        "{\"type\":\"Probe\"",
        "{\"type\":\"java.lang.ProcessBuilder\"}",
        "{\"type\":\"Stop\"}"
      })
  void onlyAPermittedRecordIsRead(String json) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> decode(json))
        .withMessageStartingWith("not a valid Frame");
  }

  private static Frame decode(String json) {
    return Codec.decode(json.getBytes(UTF_8), Frame.class);
  }
}
