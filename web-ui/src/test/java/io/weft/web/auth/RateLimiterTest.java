package io.weft.web.auth;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RateLimiterTest {
  @Test
  void aBurstPassesAndThenEachUserKeepsTheirOwnPace() {
    RateLimiter rateLimiter = new RateLimiter(10);
    IntStream.range(0, 20).forEach(request -> rateLimiter.admit("a", 0));

    assertThatThrownBy(() -> rateLimiter.admit("a", 40_000_000))
        .hasMessage("a may make 10 requests a second; try again in 60ms");
    rateLimiter.admit("b", 40_000_000);
    rateLimiter.admit("a", 100_000_000);
  }
}
