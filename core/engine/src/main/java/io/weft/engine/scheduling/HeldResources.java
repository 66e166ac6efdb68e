package io.weft.engine.scheduling;

import io.weft.api.Resources;

/** What a node or a queue holds back for {@link Replacement}s, the next instances of services. */
final class HeldResources {
  /** Free already, and no other request may have it. */
  Resources kept = Resources.NONE;

  /**
   * Still being collected as containers end. Only other replacements and preemption may take it
   * meanwhile.
   */
  Resources awaited = Resources.NONE;

  Resources all() {
    return kept.plus(awaited);
  }

  /** A negative amount releases what was held. */
  void add(Resources amount, boolean secured) {
    if (secured) {
      kept = kept.plus(amount);
    } else {
      awaited = awaited.plus(amount);
    }
  }
}
