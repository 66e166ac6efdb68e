package io.weft.yarn.master;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class MasterResourceLimitTest {
  private final MasterResourceLimit room = new MasterResourceLimit();
  private final List<String> admitted = new ArrayList<>();

  @Test
  void mastersGetHalfOfTheMemoryInTheOrderOfTheirClaims() {
    room.resize(100);
    MasterResourceLimit.Ticket first = claim("first", 30);
    claim("large", 30);
    claim("small", 10);
    assertThat(admitted).containsExactly("first");

    first.release();
    assertThat(admitted).containsExactly("first", "large", "small");
  }

  @Test
  void aClaimAfterItsReleaseHoldsNothing() {
    room.resize(100);
    MasterResourceLimit.Ticket ended = room.ticket();
    ended.release();
    ended.claim(50, true, () -> admitted.add("ended"));

    claim("next", 50);
    assertThat(admitted).containsExactly("next");
  }

  private MasterResourceLimit.Ticket claim(String name, long bytes) {
    MasterResourceLimit.Ticket ticket = room.ticket();
    ticket.claim(bytes, false, () -> admitted.add(name));
    return ticket;
  }
}
