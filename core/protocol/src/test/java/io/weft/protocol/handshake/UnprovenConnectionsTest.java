package io.weft.protocol.handshake;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class UnprovenConnectionsTest {
  private final UnprovenConnections connections = new UnprovenConnections(3);
  private final List<String> closed = new ArrayList<>();

  @Test
  void theAddressWithTheMostLosesItsOldest() {
    List.of("a1", "b1", "b2", "c1", "b3").forEach(this::connect);

    assertThat(closed).containsExactly("b1", "b2");
  }

  @Test
  void amongEqualsTheOldestGoes() {
    List.of("a1", "b1", "c1", "d1").forEach(this::connect);

    assertThat(closed).containsExactly("a1");
  }

  @Test
  void aConnectionThatHasLeftCountsNoMore() {
    UnprovenConnections.Place proved = connect("a1");
    proved.leave();
    proved.leave();
    List.of("a2", "a3", "a4", "a5").forEach(this::connect);

    assertThat(closed).containsExactly("a2");
  }

  private UnprovenConnections.Place connect(String name) {
    return connections.add(name.substring(0, 1), () -> closed.add(name));
  }
}
