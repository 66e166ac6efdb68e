package io.weft.engine;

import io.weft.api.Refusal;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.Entry;
import io.weft.protocol.Caller;
import io.weft.protocol.FeatureLevel;
import java.util.List;

/**
 * Decides what changes about the ResourceManagers themselves: their feature level and who is one.
 */
final class ManagerChanges {
  private final Ledger ledger;

  ManagerChanges(Ledger ledger) {
    this.ledger = ledger;
  }

  void raiseFeatureLevel(int level, long nowMillis) {
    if (level > ledger.state().featureLevel()) {
      ledger.record(new Entry.FeatureLevelRaised(level));
      // A new cluster takes its first level before any node joins, and that is no news.
      if (!ledger.state().nodes().isEmpty()) {
        ledger
            .events()
            .recordClusterEvent(
                null, "feature-level", "the feature level rose to " + level, nowMillis);
      }
    }
  }

  void removeMember(
      Caller caller, String name, List<String> voters, int featureLevel, long nowMillis) {
    if (Math.max(featureLevel, ledger.state().featureLevel()) < FeatureLevel.OPERATOR_ENTRIES) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "removing a ResourceManager needs feature level %d on all the others; start or upgrade each that 'weft cluster' shows without it"
              .formatted(FeatureLevel.OPERATOR_ENTRIES));
    }
    raiseFeatureLevel(featureLevel, nowMillis);
    voters.forEach(id -> ledger.record(new Entry.MemberRemoved(id)));
    ledger
        .events()
        .recordClusterAction(
            caller, "removed", null, name + " was removed from the cluster", nowMillis);
  }
}
