package io.weft.web.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Refusal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MemoryQuotaTest {
  private final MemoryQuota quota = new MemoryQuota("open streams", 1024, Duration.ofSeconds(5));

  @Test
  void eachGreedyUserLeavesAsMuchAsTheyTake() {
    assertThat(Stream.of("ann", "bob", "cy").map(user -> takeAll(user).size()))
        .containsExactly(512, 256, 128);
  }

  @Test
  void theRefusalNamesTheLimitAndWhatIsGivenBackCanBeTakenAgain() {
    List<Runnable> held = takeAll("ann");

    assertThatThrownBy(() -> quota.take("ann", 1))
        .hasMessageContainingAll("ann holds 512 B of the 1 KiB", "open streams");
    held.forEach(Runnable::run);
    assertThat(takeAll("bob")).hasSize(512);
  }

  private List<Runnable> takeAll(String user) {
    List<Runnable> held = new ArrayList<>();
    try {
      while (true) {
        held.add(quota.take(user, 1));
      }
    } catch (Refusal full) {
      return held;
    }
  }
}
