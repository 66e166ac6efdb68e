package io.weft.nm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

/** Skips a test that this host cannot run. In CI, nothing may be skipped. */
public final class HostNeeds {
  public static final boolean IN_CI = "true".equals(System.getenv("CI"));

  private HostNeeds() {}

  public static void that(boolean available, String what) {
    assertThat(available || !IN_CI).as("CI needs " + what).isTrue();
    assumeTrue(available, "needs " + what);
  }
}
