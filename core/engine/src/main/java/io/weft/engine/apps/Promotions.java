package io.weft.engine.apps;

import io.weft.api.AppSpec;
import io.weft.api.Canaries;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.engine.state.App;
import io.weft.engine.state.Revisions;
import io.weft.protocol.report.RolloutReport;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rules for changes to an app whose canaries wait for their promotion. */
final class Promotions {
  private Promotions() {}

  static Revisions promoted(App app, @Nullable Integer meant) {
    Revisions revisions = app.revisions();
    int version = revisions.current().version();
    if (revisions.canary() == null || (meant != null && meant != version)) {
      RolloutReport.Rejection last = revisions.rejection();
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "%s has no canaries%s to promote: it is at version %d%s"
              .formatted(
                  app.id(),
                  meant == null ? "" : " of version " + meant,
                  version,
                  last == null || last.version() != revisions.lastVersion()
                      ? ""
                      : ", and version " + last.version() + " was reverted: " + last.reason()));
    }
    if (revisions.canaries().filter(canaries -> !canaries.ready()).isPresent()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "the canaries of version %d are not ready yet; see 'weft status %s', and try again"
              .formatted(version, app.id()));
    }
    return revisions.canaries().isPresent() ? revisions.promoted() : revisions;
  }

  /** Leaving {@code canary} out of a spec must not promote a version by accident. */
  static Revisions updated(App app, AppSpec spec) {
    Revisions before = app.revisions();
    Revisions after = before.updatedTo(spec);
    for (ServiceSpec service : spec.services()) {
      if (service.canary() == 0
          && canariesOf(before).containsKey(service.name())
          && after.current().versionOf(service) == before.current().versionOf(service)) {
        throw awaitsPromotion(app, "this update would drop the 'canary' of " + service.name());
      }
    }
    return after;
  }

  static Map<String, Integer> canariesOf(Revisions revisions) {
    return revisions.canaries().map(Canaries::counts).orElse(Map.of());
  }

  static Refusal awaitsPromotion(App app, String problem) {
    return new Refusal(
        Refusal.Kind.CONFLICT,
        "%s has canaries of version %d, and %s; use 'weft promote' or 'weft rollback' first"
            .formatted(app.id(), app.revisions().current().version(), problem));
  }
}
