package io.weft.engine.schedules;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppSpec;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.engine.apps.Admission;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.MemoryCosts;
import io.weft.engine.state.ScheduleProgress;
import io.weft.engine.state.Schedules;
import io.weft.engine.state.StoredSchedule;
import io.weft.protocol.Caller;
import io.weft.protocol.TokenFacts;
import io.weft.protocol.document.SpecChanges;
import io.weft.protocol.report.DryRunReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks a submitted schedule, and finds the schedule that it replaces. Nothing here changes the
 * state.
 */
final class ScheduleSubmits {
  static final int SCHEDULES_PER_USER = 200;

  /**
   * A submit that has passed every check.
   *
   * @param spec the spec as it will be stored
   * @param earlier the schedule that it replaces, which may be a colleague's
   */
  record Checked(AppSpec spec, @Nullable StoredSchedule earlier, DryRunReport report) {}

  private final Ledger ledger;
  private final Schedules schedules;
  private final Admission admission;

  ScheduleSubmits(Ledger ledger, Admission admission) {
    this.ledger = ledger;
    this.schedules = ledger.state().tenants().schedules();
    this.admission = admission;
  }

  /**
   * A schedule whose first run would be refused is refused itself, while its user is there to see
   * it.
   */
  Checked check(TokenFacts token, AppSpec submitted, long nowMillis) {
    Caller caller = token.holder();
    ScheduleTimer.parse(requireNonNull(submitted.schedule()));
    AppSpec spec = submitted.withGroup(groupFor(caller, submitted));
    StoredSchedule earlier = replacedBy(caller.user(), spec);
    String queue =
        admission.checkRuns(
            caller, spec, earlier == null ? null : queueInUse(earlier, caller, spec));
    requireRoom(new StoredSchedule(token, spec, ScheduleProgress.since(nowMillis)));
    List<String> changes = new ArrayList<>();
    if (earlier != null) {
      requireSameWork(earlier, spec);
      if (!earlier.user().equals(caller.user())) {
        changes.add("owner: " + earlier.user() + " -> " + caller.user());
      }
      changes.addAll(SpecChanges.between(earlier.spec(), spec));
    }
    boolean changed = earlier == null || !changes.isEmpty();
    return new Checked(
        spec,
        earlier,
        new DryRunReport(
            null,
            spec.name(),
            caller.user(),
            spec.group(),
            queue,
            changed,
            changes,
            List.of(),
            Map.of(),
            List.of(),
            List.of()));
  }

  /** A spec that names no group keeps that of the caller's schedule, or else of a colleague's. */
  private @Nullable String groupFor(Caller caller, AppSpec spec) {
    if (spec.group() != null) {
      return spec.group().equals(AppSpec.NO_GROUP) ? null : spec.group();
    }
    Optional<StoredSchedule> own =
        schedules.find(new StoredSchedule.Key(caller.user(), spec.name()));
    if (own.isPresent()) {
      return own.get().spec().group();
    }
    List<String> groups =
        schedules.all().stream()
            .filter(each -> each.name().equals(spec.name()))
            .flatMap(each -> Stream.ofNullable(each.spec().group()))
            .filter(caller::isMemberOf)
            .toList();
    if (groups.size() > 1) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "the groups %s each have a schedule '%s'; name the one that you mean in 'group'"
              .formatted(String.join(" and ", groups), spec.name()));
    }
    return groups.isEmpty() ? null : groups.get(0);
  }

  /** The queue of a live run that is like the spec's. It may be full because of that very run. */
  private @Nullable String queueInUse(StoredSchedule earlier, Caller caller, AppSpec spec) {
    return ledger.state().appIndex().unsettled().stream()
        .filter(run -> earlier.hasRun(run) && run.user().equals(caller.user()))
        .filter(run -> Objects.equals(run.spec().queue(), spec.queue()))
        .map(App::queue)
        .findFirst()
        .orElse(null);
  }

  /**
   * A job runs as whoever submits it, so a colleague who submits the group's schedule takes it
   * over.
   */
  private @Nullable StoredSchedule replacedBy(String user, AppSpec spec) {
    String group = spec.group();
    List<StoredSchedule> named =
        schedules.all().stream()
            .filter(each -> each.name().equals(spec.name()))
            .filter(
                each ->
                    each.user().equals(user)
                        || (group != null && group.equals(each.spec().group())))
            .toList();
    if (named.size() > 1) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "the group %s already has a schedule '%s', and you have another; delete yours first, or choose another name"
              .formatted(group, spec.name()));
    }
    return named.isEmpty() ? null : named.get(0);
  }

  /**
   * Many unrelated specs are called {@code job.yaml}. Each colleague has a checkout of their own.
   */
  private static void requireSameWork(StoredSchedule earlier, AppSpec spec) {
    String place = spec.namedAfter();
    String origin = earlier.spec().namedAfter();
    boolean isSame =
        place == null
            || (place.equals(origin) && !place.equals(AppSpec.UNKNOWN_PLACE))
            || (spec.group() != null && commandsOf(spec).equals(commandsOf(earlier.spec())))
            || SpecChanges.areAlike(earlier.spec(), spec);
    if (!isSame) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "'%s' is only a default name here, and a schedule%s already has it; choose another 'name', or give that one to replace the schedule"
              .formatted(
                  spec.name(),
                  origin == null || origin.equals(AppSpec.UNKNOWN_PLACE) ? "" : " from " + origin));
    }
  }

  private static List<List<String>> commandsOf(AppSpec spec) {
    return spec.launches().stream().map(ScheduleSubmits::commandOf).toList();
  }

  private static List<String> commandOf(Launch launch) {
    if (launch.verticle() != null) {
      return List.of(launch.verticle().className());
    }
    Stream<String> image = Stream.ofNullable(launch.image()).map(Image::unversionedName);
    return Stream.concat(image, launch.knownArguments().stream()).toList();
  }

  private void requireRoom(StoredSchedule schedule) {
    String user = schedule.user();
    Optional<StoredSchedule> own = schedules.find(schedule.key());
    if (own.isEmpty()
        && schedules.all().stream().filter(each -> each.user().equals(user)).count()
            >= SCHEDULES_PER_USER) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "%s has the limit of %d schedules; delete one first".formatted(user, SCHEDULES_PER_USER));
    }
    ledger
        .quota()
        .requireRoomToSubmit(
            user, MemoryCosts.ofSchedule(schedule) - own.map(MemoryCosts::ofSchedule).orElse(0L));
  }
}
