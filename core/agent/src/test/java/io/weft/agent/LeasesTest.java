package io.weft.agent;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.protocol.Loop;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** With a node timeout of 30 s, a renewal lasts 20 s. */
class LeasesTest {
  private long nowMillis;
  private final Leases leases = new Leases(new Clock());
  private Leases.Lease lease;

  @BeforeEach
  void orderAContainer() {
    leases.setNodeTimeout(30_000);
    renewAfter(1000);
    lease = leases.open();
  }

  @Test
  void theTimeUntilTheSpawnComesOffTheFirstLease() {
    renewAfter(1000);
    nowMillis += 7000;

    assertThat(lease.remaining()).hasSeconds(13);
  }

  @Test
  void aJoinAfterAShortOutageKeepsTheLease() {
    nowMillis += 19_000;
    leases.onJoined();
    renewAfter(10);

    assertThat(lease.remaining()).hasSeconds(20);
  }

  @Test
  void aContainerThatWasOrderedBeforeItsNodeMayHaveBeenLostGetsNoLease() {
    nowMillis += 30_000;
    leases.onJoined();
    Leases.Lease orderedSince = leases.open();
    renewAfter(10);

    assertThat(lease.remaining()).isZero();
    assertThat(orderedSince.remaining()).hasSeconds(20);
  }

  private void renewAfter(long millis) {
    nowMillis += millis;
    leases.onAcknowledged(Duration.ofMillis(1));
  }

  private final class Clock implements Loop {
    @Override
    public long uptimeMillis() {
      return nowMillis;
    }

    @Override
    public long wallMillis() {
      return nowMillis;
    }

    @Override
    public void execute(Runnable task) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void after(long millis, Runnable task) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void offload(Runnable work) {
      throw new UnsupportedOperationException();
    }
  }
}
