package io.weft.nm.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** Which spare JVM makes room when their memory is used up. */
class SpareJvmsTest {
  @Test
  void aKindsOnlySpareGoesLastAndOnlyForAnotherKindsFirst() {
    assertThat(SpareJvms.kindToGo(List.of("sleeper", "busy"), "busy")).isEmpty();
    assertThat(SpareJvms.kindToGo(List.of("sleeper", "busy", "busy"), "new")).contains("busy");
    assertThat(SpareJvms.kindToGo(List.of("sleeper", "busy"), "new")).contains("sleeper");
  }
}
