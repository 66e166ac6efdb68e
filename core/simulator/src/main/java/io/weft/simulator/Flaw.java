package io.weft.simulator;

/** A safeguard that a test removes, to show that the checks can fail. */
enum Flaw {
  /** A sync does nothing. */
  NO_FSYNC,
  /** A node gives a volume to a container although an earlier one may still write to it. */
  NO_WRITER_CHECK,
  /** A node makes a volume's folder whenever it has none. */
  NO_FOLDER_CHECK,
  /**
   * A ResourceManager that has lost the leadership carries on deciding, and nodes accept any epoch.
   */
  NO_FENCING,
  /** A supervisor does not notice that the host stops its task, and records only the exit code. */
  NO_SENTINEL,
  /**
   * A node does not notice a reboot, and uploads whatever its disk has kept of a task's outputs.
   */
  NO_BOOT_ID,
  /** A proxy says that it has dropped an instance, and not that it still has requests there. */
  NO_REQUEST_DRAIN,
  /**
   * A proxy reports only the requests that are open as it looks, and not those that have passed.
   */
  NO_REQUEST_COUNT,
  /** An update ignores its {@code canary}, and is rolled out at once. */
  NO_CANARY,
  /** A daemon takes an alert as delivered, whatever its receiver answers. */
  NO_ANSWER_CHECK,

  /** The journal is not told which times of a schedule have been handled. */
  NO_SCHEDULE_MARK
}
