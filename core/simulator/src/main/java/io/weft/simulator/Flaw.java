package io.weft.simulator;

/** A safeguard to take away, to show that the checks can fail. */
enum Flaw {
  /** A sync does nothing. */
  NO_FSYNC,
  /**
   * A ResourceManager that has lost the lead goes on as if it had not, and nodes take any epoch.
   */
  NO_FENCING
}
