package io.weft.container.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.ContainerId;
import io.weft.protocol.Blob;
import io.weft.protocol.bus.BusNews;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;
import io.weft.protocol.bus.DataRequest;
import io.weft.protocol.bus.Inquiry;
import io.weft.protocol.bus.Routes;
import io.weft.sdk.internal.LinkCodec;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

public class LinkCodecTest {
  public record Old(String name) {}

  public record New(String name, @Nullable Long added) {}

  @Test
  void readsWhatItWrites() {
    Routes routes =
        new Routes(
            new ContainerId(1, 2), "[::1]:1", Routes.Phase.LEAVING, true, Map.of("café", 2, "", 0));
    Blob bytes = new Blob(new byte[] {0, -1});
    for (Down message :
        List.of(
            new Down.Ping(),
            new Down.News(new BusNews.Picture(List.of(routes.container()), List.of(routes))),
            new Down.Answer(DataAnswer.of(Long.MIN_VALUE, true, -1, List.of(bytes))),
            new Down.Inquire(1, new Inquiry.Request("a", "", true, 5)))) {
      assertThat(LinkCodec.decode(LinkCodec.encode(message, Down.class).getBytes(), Down.class))
          .isEqualTo(message);
    }
  }

  /** A container outlives an upgrade of its NodeManager. */
  @Test
  void aMessageOfVersion1IsReadAndFieldsMayBeAdded() {
    // The version and the length; then "Online" and "7", each after its length.
    byte[] online =
        HexFormat.of().parseHex("01" + "0000000f" + "000000064f6e6c696e65" + "0000000137");

    assertThat(LinkCodec.decode(online, Down.class)).isEqualTo(new Down.Online(7));
    assertThat(
            LinkCodec.decode(LinkCodec.encode(new New("a", 1L), New.class).getBytes(), Old.class))
        .isEqualTo(new Old("a"));
    assertThat(LinkCodec.decode(LinkCodec.encode(new Old("a"), Old.class).getBytes(), New.class))
        .isEqualTo(new New("a", null));
  }

  @Test
  void aMessageThatIsCutShortOrLacksAFieldIsRefused() {
    byte[] whole =
        LinkCodec.encode(new Up.Call(new DataRequest(1, 1, new DataCall.Lock("door"))), Up.class)
            .getBytes();
    byte[] nameless =
        LinkCodec.encode(new Up.Call(new DataRequest(1, 1, new DataCall.Lock(null))), Up.class)
            .getBytes();

    Stream.concat(
            IntStream.range(0, whole.length).mapToObj(length -> Arrays.copyOf(whole, length)),
            Stream.of(nameless))
        .forEach(
            bytes ->
                assertThatThrownBy(() -> LinkCodec.decode(bytes, Up.class))
                    .isInstanceOf(IllegalArgumentException.class));
  }
}
