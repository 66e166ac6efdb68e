package io.weft.cluster.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RateLimiterTest {
  @Test
  void aBurstPassesAndThenEachKeyKeepsItsOwnPace() {
    RateLimiter limiter = new RateLimiter(10, 20);
    assertThat(IntStream.range(0, 20)).allMatch(turn -> limiter.acquire("a", 0).isZero());

    assertThat(limiter.acquire("a", 40_000_000)).isEqualTo(Duration.ofMillis(60));
    assertThat(limiter.acquire("b", 40_000_000)).isZero();
    assertThat(limiter.acquire("a", 100_000_000)).isZero();
  }

  @Test
  void oneAddressLeavesRoomForOthersAndManyShareABound() {
    AddressRateLimiter limiter = new AddressRateLimiter(1, 2);

    assertThat(IntStream.range(0, 100).filter(turn -> limiter.admits("flood", 0))).hasSize(2);
    assertThat(IntStream.range(0, 100).filter(turn -> limiter.admits("a" + turn, 0))).hasSize(8);
  }
}
