package io.weft.engine.canary;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.Canaries;
import io.weft.api.ServiceSpec;
import io.weft.engine.apps.Rollouts;
import io.weft.engine.canary.ErrorComparison.Sample;
import io.weft.engine.decision.Ledger;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.state.App;
import io.weft.engine.traffic.ServiceMeter;
import io.weft.engine.traffic.Source;
import io.weft.protocol.traffic.Traffic;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Compares the errors of each service's canaries with those of its stable instances, until the
 * update is promoted. Nothing here is journaled: a new engine gathers its own evidence.
 */
public final class CanaryJudge {
  /** Each proxy and verticle reports in its own rhythm, and a round has to hear them all. */
  static final long ROUND_MILLIS = 2 * Traffic.REPORT_MILLIS;

  private record Subject(AppId app, String service, int version, Source source) {}

  private final Ledger ledger;
  private final NodeLiveness liveness;
  private final Rollouts rollouts;
  private Map<Subject, ErrorComparison> comparisons = Map.of();
  private long sinceRoundMillis;

  public CanaryJudge(Ledger ledger, NodeLiveness liveness, Rollouts rollouts) {
    this.ledger = ledger;
    this.liveness = liveness;
    this.rollouts = rollouts;
  }

  public void tick(long elapsedMillis, long nowMillis) {
    sinceRoundMillis += elapsedMillis;
    if (sinceRoundMillis < ROUND_MILLIS) {
      return;
    }
    sinceRoundMillis = 0;
    Map<Subject, ErrorComparison> continued = new HashMap<>();
    for (App app : ledger.state().appIndex().unsettled()) {
      if (app.spec().hasServices() && !app.hasEnded()) {
        int version = app.revisions().current().version();
        app.revisions()
            .canaries()
            .filter(canaries -> areCanariesInTouch(app))
            .flatMap(canaries -> judge(app, canaries, continued))
            .ifPresent(reason -> rollouts.reject(app, version, reason, nowMillis));
      }
    }
    comparisons = continued;
  }

  /** Requests that fail because a canary's node does are no evidence against its version. */
  private boolean areCanariesInTouch(App app) {
    return app.containers().liveTasks().stream()
        .filter(instance -> app.isCanary(requireNonNull(instance.task())))
        .allMatch(canary -> liveness.isInTouch(canary.node()));
  }

  /** Ends a round of each comparison, and returns why the version has to be given up, if it has. */
  private Optional<String> judge(
      App app, Canaries canaries, Map<Subject, ErrorComparison> continued) {
    for (ServiceSpec service : canaries.services().stream().filter(canaries::tries).toList()) {
      int version = canaries.wanted().versionOf(service);
      int stable = canaries.stable().versionOf(service);
      ServiceMeter meter = ledger.traffic().of(app.id(), service.name());
      for (Source source : Source.values()) {
        Sample totals =
            new Sample(
                ErrorCount.of(meter.total(version, source)),
                ErrorCount.of(meter.total(stable, source)));
        Subject subject = new Subject(app.id(), service.name(), version, source);
        ErrorComparison comparison = comparisons.getOrDefault(subject, new ErrorComparison(totals));
        continued.put(subject, comparison);
        Optional<Sample> evidence = comparison.endRound(totals);
        if (evidence.isPresent()) {
          return Optional.of(describe(subject, stable, evidence.get()));
        }
      }
    }
    return Optional.empty();
  }

  private static String describe(Subject subject, int stableVersion, Sample evidence) {
    return "in %s, version %d failed %s, and version %d failed %s"
        .formatted(
            subject.service(),
            subject.version(),
            evidence
                .canary()
                .describe(subject.source() == Source.BUS ? " bus messages" : " requests"),
            stableVersion,
            evidence.stable().describe(""));
  }
}
