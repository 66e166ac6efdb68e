package io.weft.yarn.master;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class MasterResourceLimitTest {
  private final MasterResourceLimit amLimit = new MasterResourceLimit();
  private final List<String> admitted = new ArrayList<>();

  @Test
  void mastersGetHalfOfTheMemoryInTheOrderOfTheirRequests() {
    amLimit.resize(100);
    MasterResourceLimit.Permit first = acquire("first", 30);
    acquire("large", 30);
    acquire("small", 10);
    assertThat(admitted).containsExactly("first");

    first.release();
    assertThat(admitted).containsExactly("first", "large", "small");
  }

  @Test
  void aPermitThatWasReleasedAcquiresNothing() {
    amLimit.resize(100);
    MasterResourceLimit.Permit ended = amLimit.permit();
    ended.release();
    ended.acquire(50, true, () -> admitted.add("ended"));

    acquire("next", 50);
    assertThat(admitted).containsExactly("next");
  }

  private MasterResourceLimit.Permit acquire(String name, long bytes) {
    MasterResourceLimit.Permit permit = amLimit.permit();
    permit.acquire(bytes, false, () -> admitted.add(name));
    return permit;
  }
}
