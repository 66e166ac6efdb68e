package io.weft.engine.scheduling;

import io.weft.api.Resources;

/** What a node or a queue holds back for services' next instances. */
final class HeldResources {
  /** It is free, and nobody else may have it. */
  Resources kept = Resources.NONE;

  /** It is being collected as containers end. Only other replacements and preemption may pass. */
  Resources awaited = Resources.NONE;

  Resources all() {
    return kept.plus(awaited);
  }

  /** A negative amount lets go. */
  void add(Resources amount, boolean certain) {
    if (certain) {
      kept = kept.plus(amount);
    } else {
      awaited = awaited.plus(amount);
    }
  }
}
