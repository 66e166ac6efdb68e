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
public final class ManagerChanges {
  private final Ledger ledger;

  ManagerChanges(Ledger ledger) {
    this.ledger = ledger;
  }

  public void recordActivation(String manager, long epoch, long nowMillis) {
    String message = manager + " became active at epoch " + epoch;
    ledger.events().recordClusterEvent(null, "active", message, nowMillis);
  }

  /** Call it with the level that every ResourceManager has. A lower level changes nothing. */
  public void raiseFeatureLevel(int level, long nowMillis) {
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

  /**
   * Records that a ResourceManager is to leave the journal's group, which the journal then carries
   * out.
   *
   * @param voters its ids in that group
   * @param featureLevel the level that all the other members have
   */
  public void removeMember(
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
