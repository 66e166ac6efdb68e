package io.weft.engine.tenants;

import io.weft.api.AppId;
import io.weft.api.Durations;
import io.weft.api.Sizes;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Quotas;
import io.weft.engine.state.App;
import io.weft.engine.state.AppLogs;
import io.weft.engine.state.AppLogs.Bundle;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.LogIndex;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Decides which bundles of collected logs are kept, merged and removed. */
public final class LogRetention {
  /** A bundle of this size is not worth copying again. */
  private static final long LARGE_BYTES = 16 * Sizes.MIB;

  private static final int SMALL_BUNDLES_OF_A_LIVE_APP = 32;
  private static final long MERGE_BYTES = 256 * Sizes.MIB;

  /** How long after an ended app's last bundle the nodes are taken to have sent all its logs. */
  private static final long QUIET_MILLIS = 3000;

  /** Bundles of one app that should become one. */
  public record Merge(AppId app, List<Bundle> bundles) {}

  private final Ledger ledger;
  private final ClusterState state;
  private final Quotas quotas;

  public LogRetention(Ledger ledger, Quotas quotas) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.quotas = quotas;
  }

  /**
   * Records a bundle, and returns whether it is kept. A repeated bundle, or a forgotten app's, is
   * not.
   */
  public boolean collected(AppId app, Bundle bundle) {
    boolean kept =
        state
            .findApp(app)
            .filter(
                found ->
                    found.logs().bundles().stream()
                        .noneMatch(each -> each.sha256().equals(bundle.sha256())))
            .isPresent();
    if (kept) {
      ledger.record(new Entry.LogsChanged(app, List.of(), List.of(bundle), null));
    }
    return kept;
  }

  public List<Merge> dueMerges(long nowMillis) {
    return state
        .logs()
        .withSeveral()
        .flatMap(app -> dueMerge(state.app(app), nowMillis).stream())
        .toList();
  }

  /**
   * Replaces bundles by their merge. Returns false, and does nothing, if one of them has been
   * removed meanwhile.
   */
  public boolean merged(Merge merge, String sha256, long bytes) {
    List<Bundle> parts = merge.bundles();
    if (state
        .findApp(merge.app())
        .filter(app -> app.logs().bundles().containsAll(parts))
        .isEmpty()) {
      return false;
    }
    Bundle whole =
        new Bundle(
            sha256,
            bytes,
            null,
            Collections.min(parts.stream().map(Bundle::first).toList()),
            Collections.max(parts.stream().map(Bundle::last).toList()),
            parts.get(parts.size() - 1).atMillis());
    ledger.record(
        new Entry.LogsChanged(
            merge.app(), parts.stream().map(Bundle::sha256).toList(), List.of(whole), null));
    return true;
  }

  /**
   * Removes the logs that are too old. While all logs together exceed their limit, also removes the
   * oldest logs of the user who holds the most.
   */
  public void tick(long nowMillis) {
    long oldestMillis = nowMillis - quotas.logAge().toMillis();
    LogIndex index = state.logs();
    while (index.oldest().filter(each -> each.bundle().atMillis() < oldestMillis).isPresent()) {
      remove(
          index.oldest().orElseThrow(),
          "logs are kept for " + Durations.format(quotas.logAge()) + " ('keepLogs')",
          nowMillis);
    }
    while (index.bytes() > quotas.logBytes()) {
      remove(
          index.oldestOfLargestUser().orElseThrow(),
          "the cluster keeps " + Sizes.format(quotas.logBytes()) + " of logs ('maxLogs')",
          nowMillis);
    }
  }

  private void remove(LogIndex.AppBundle logs, String reason, long nowMillis) {
    ledger.record(
        new Entry.LogsChanged(
            logs.app(),
            List.of(logs.bundle().sha256()),
            List.of(),
            new AppLogs.Removal(nowMillis, reason)));
  }

  private static Optional<Merge> dueMerge(App app, long nowMillis) {
    List<Bundle> all = app.logs().bundles();
    List<Bundle> small = new ArrayList<>();
    long bytes = 0;
    for (Bundle bundle : all) {
      if (bundle.bytes() < LARGE_BYTES && bytes < MERGE_BYTES) {
        small.add(bundle);
        bytes += bundle.bytes();
      }
    }
    boolean over =
        app.isSettled() && nowMillis - all.get(all.size() - 1).atMillis() >= QUIET_MILLIS;
    return small.size() > (over ? 1 : SMALL_BUNDLES_OF_A_LIVE_APP)
        ? Optional.of(new Merge(app.id(), small))
        : Optional.empty();
  }
}
