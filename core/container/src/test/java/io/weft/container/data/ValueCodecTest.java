package io.weft.container.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.weft.protocol.Blob;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ValueCodecTest {
  private final ValueCodec codec = new ValueCodec(getClass().getClassLoader());

  /** Keys are compared by their bytes, so a stored one must also be written the same again. */
  @Test
  void eachTagOfVersion1IsReadAndWrittenAsItWas() {
    Map.of(
            "01" + "6869",
            "hi",
            "02"
                + "0000001d"
                + "696f2e76657274782e636f72652e6a736f6e2e4a736f6e4f626a656374"
                + "00000002"
                + "7b7d",
            new JsonObject(),
            "03"
                + "aced0005"
                + "757200025b42"
                + "acf317f8060854e0"
                + "0200007870"
                + "00000001"
                + "07",
            new byte[] {7},
            "04" + "6869",
            Buffer.buffer("hi"))
        .forEach(
            (hex, value) -> {
              Blob stored = new Blob(HexFormat.of().parseHex(hex));
              assertThat(codec.<Object>decode(stored)).isEqualTo(value);
              assertThat(codec.encode(value)).isEqualTo(stored);
            });
  }

  @Test
  void aLaterTagIsRefusedByItsNumber() {
    assertThatThrownBy(() -> codec.decode(new Blob(new byte[] {5})))
        .hasMessageContaining("its tag is 5");
  }
}
