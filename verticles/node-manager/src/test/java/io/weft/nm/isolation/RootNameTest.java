package io.weft.nm.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.protocol.ClusterKey;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class RootNameTest {
  private final RootName name = RootName.of("weft", key(1), "a", "first folder");

  @Test
  void aNodeSucceedsOnlyItselfInAnotherFolder() {
    assertThat(name.succeeds(RootName.of("weft", key(1), "a", "second").toString())).isTrue();

    assertThat(name.succeeds(name.toString())).isFalse();
    assertThat(name.succeeds(RootName.of("weft", key(1), "a-b", "second").toString())).isFalse();
    assertThat(name.succeeds("weft-weft-a")).isFalse();
  }

  @Test
  void twoClustersOfOneNameAreKeptApart() {
    assertThat(name.succeeds(RootName.of("weft", key(2), "a", "second").toString())).isFalse();
  }

  private static ClusterKey key(int filler) {
    byte[] secret = new byte[ClusterKey.LENGTH_BYTES];
    Arrays.fill(secret, (byte) filler);
    return new ClusterKey(secret);
  }
}
