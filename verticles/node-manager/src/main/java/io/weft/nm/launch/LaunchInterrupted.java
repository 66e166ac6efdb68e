package io.weft.nm.launch;

import java.io.IOException;

/** A launch that the host cut short, which is the fault of neither the task nor the node. */
final class LaunchInterrupted extends IOException {
  private static final long serialVersionUID = 1;

  LaunchInterrupted(String reason) {
    super(reason);
  }
}
