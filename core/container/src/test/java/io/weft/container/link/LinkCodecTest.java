package io.weft.container.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.ContainerId;
import io.weft.api.Outcome;
import io.weft.api.VerticleSpec;
import io.weft.protocol.Blob;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;
import io.weft.protocol.bus.DataRequest;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.protocol.bus.Routes;
import io.weft.sdk.internal.LinkCodec;
import io.weft.sdk.internal.MasterCheckpoint;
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

  public record New(String name, @Nullable Long added, boolean flag) {}

  @Test
  void readsWhatItWrites() {
    Routes routes =
        new Routes(
            new ContainerId(1, 2), "[::1]:1", Routes.Phase.LEAVING, true, Map.of("café", 2, "", 0));
    Blob bytes = new Blob(new byte[] {0, -1});
    for (ToContainer message :
        List.of(
            new ToContainer.Ping(),
            new ToContainer.UpdateRoutes(
                new RouteUpdate.Snapshot(List.of(routes.container()), List.of(routes))),
            new ToContainer.Answer(DataAnswer.of(Long.MIN_VALUE, true, -1, List.of(bytes))),
            new ToContainer.UserRequest(1, new InstanceRequest.Request("a", "", true, 5)))) {
      assertThat(
              LinkCodec.decode(
                  LinkCodec.encode(message, ToContainer.class).getBytes(), ToContainer.class))
          .isEqualTo(message);
    }
  }

  /** A container outlives an upgrade of its NodeManager. */
  @Test
  void aMessageOfVersion1IsReadAndFieldsMayBeAdded() {
    // The version and the length; then "Online" and "7", each after its length.
    byte[] online =
        HexFormat.of().parseHex("01" + "0000000f" + "000000064f6e6c696e65" + "0000000137");

    assertThat(LinkCodec.decode(online, ToContainer.class)).isEqualTo(new ToContainer.Online(7));
    assertThat(
            LinkCodec.decode(
                LinkCodec.encode(new New("a", 1L, true), New.class).getBytes(), Old.class))
        .isEqualTo(new Old("a"));
    assertThat(LinkCodec.decode(LinkCodec.encode(new Old("a"), Old.class).getBytes(), New.class))
        .isEqualTo(new New("a", null, false));
  }

  /** A verticle as a master of release 0.1.0 asks for it. */
  public record OldVerticle(
      String className, List<String> classPath, String config, List<String> jvmOptions) {}

  @Test
  void aVerticleOfVersion1HasNoOptions() {
    byte[] old =
        LinkCodec.encode(new OldVerticle("A", List.of("a.jar"), "{}", List.of()), OldVerticle.class)
            .getBytes();

    assertThat(LinkCodec.decode(old, VerticleSpec.class))
        .isEqualTo(new VerticleSpec("A", List.of("a.jar"), "{}", List.of()));
  }

  /** The announcement of release 0.1.0, which has no interest. */
  public sealed interface OldToNode {
    record Announce(Routes routes) implements OldToNode {}
  }

  @Test
  void anAnnouncementOfVersion1AsksForAllRoutes() {
    Routes routes = new Routes(new ContainerId(1, 2), "h:1", Routes.Phase.SERVING, true, Map.of());
    byte[] old = LinkCodec.encode(new OldToNode.Announce(routes), OldToNode.class).getBytes();

    assertThat(LinkCodec.decode(old, ToNode.class)).isEqualTo(new ToNode.Announce(routes, null));
  }

  @Test
  void theFilesAndTheCheckpointOfVersion1AreReadAndLaterOnesAreRefused() {
    byte[] boot =
        HexFormat.of()
            .parseHex(
                "01000000580000000a0000000131000000013200000003612e420000000900000005622e6a617200"
                    + "0000027b7d0000000168000000016900000001370000000f000000016b0000000163000000016100"
                    + "00000233300000000474727565");
    byte[] lastWords =
        HexFormat.of().parseHex("01000000170000000474727565000000026f680000000566616c7365");
    byte[] checkpoint =
        HexFormat.of()
            .parseHex(
                "010000004200000001090000003900000001720000003000000001320000000a0000000135000000"
                    + "01310000000000000015000000064641494c45440000000133000000026e6f");

    assertThat(LinkCodec.decode(boot, Boot.class))
        .isEqualTo(
            new Boot(
                new ContainerId(1, 2),
                "a.B",
                List.of("b.jar"),
                "{}",
                "h",
                "i",
                7,
                new Boot.Tls("k", "c", "a"),
                30,
                true,
                null,
                "{}",
                "{}"));
    assertThat(LinkCodec.decode(lastWords, Boot.TerminationMessage.class))
        .isEqualTo(new Boot.TerminationMessage(true, "oh", false));
    assertThat(MasterCheckpoint.of(new Blob(checkpoint)))
        .isEqualTo(
            new MasterCheckpoint(
                new Blob(new byte[] {9}),
                Map.of(
                    "r",
                    new MasterCheckpoint.Run(
                        2, Map.of(5, 1), List.of(), Outcome.failed(3, "no")))));
    checkpoint[0] = 2;
    assertThatThrownBy(() -> MasterCheckpoint.of(new Blob(checkpoint)))
        .hasMessageContaining("has format version 2");
  }

  @Test
  void aMessageThatIsCutShortOrLacksAFieldIsRefused() {
    byte[] whole =
        LinkCodec.encode(
                new ToNode.Call(new DataRequest(1, 1, new DataCall.Lock("door"))), ToNode.class)
            .getBytes();
    byte[] nameless =
        LinkCodec.encode(
                new ToNode.Call(new DataRequest(1, 1, new DataCall.Lock(null))), ToNode.class)
            .getBytes();

    Stream.concat(
            IntStream.range(0, whole.length).mapToObj(length -> Arrays.copyOf(whole, length)),
            Stream.of(nameless))
        .forEach(
            bytes ->
                assertThatThrownBy(() -> LinkCodec.decode(bytes, ToNode.class))
                    .isInstanceOf(IllegalArgumentException.class));
  }
}
