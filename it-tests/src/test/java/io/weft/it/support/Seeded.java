package io.weft.it.support;

import java.util.Random;

/** Randomness that can be replayed. */
public final class Seeded {
  private Seeded() {}

  /** Prints its seed, which {@code -Dseed=N} sets. */
  public static Random random(String purpose) {
    long seed = Long.getLong("seed", new Random().nextInt(1_000_000));
    System.out.println(purpose + ": seed " + seed);
    return new Random(seed);
  }
}
