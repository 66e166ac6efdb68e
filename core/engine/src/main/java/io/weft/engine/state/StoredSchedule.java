package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppSpec;
import io.weft.api.Schedule;
import io.weft.protocol.TokenFacts;
import java.util.Comparator;

/**
 * A spec that the cluster submits at its times.
 *
 * @param token the token that set it. Each run is submitted as that token's holder, and the
 *     schedule stops if the token is revoked.
 */
public record StoredSchedule(TokenFacts token, AppSpec spec, ScheduleProgress progress) {
  /** A user has one schedule of each name. */
  public record Key(String user, String name) {
    static final Comparator<Key> ORDER = Comparator.comparing(Key::user).thenComparing(Key::name);
  }

  public Key key() {
    return new Key(user(), name());
  }

  public String user() {
    return token.holder().user();
  }

  public String name() {
    return spec.name();
  }

  public Schedule rule() {
    return requireNonNull(spec.schedule());
  }

  /** This includes a rerun of a run, and a run from before a colleague took the schedule over. */
  public boolean hasRun(App app) {
    return app.submitted().scheduled() != null
        && app.spec().name().equals(name())
        && (app.user().equals(user()) || (app.group() != null && app.group().equals(spec.group())));
  }

  public StoredSchedule withProgress(ScheduleProgress latest) {
    return new StoredSchedule(token, spec, latest);
  }
}
