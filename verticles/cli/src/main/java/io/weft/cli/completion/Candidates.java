package io.weft.cli.completion;

import io.weft.api.AlertEvent;
import io.weft.api.AppState;
import io.weft.api.ExitCause;
import io.weft.api.Placement;
import io.weft.protocol.Caller;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import picocli.CommandLine.Model.ArgSpec;

/**
 * What the shell offers for an argument. An argument gets these by its {@code paramLabel}, or by
 * {@link Completes}. An enum, picocli's {@code completionCandidates} and a label like {@code a|b}
 * need neither.
 */
public enum Candidates {
  NOTHING,
  FILES("FILE", "PATH", "JAR", "JSON_OR_FILE"),
  FOLDERS("FOLDER"),
  /** A program and its arguments, among which weft's own options no longer count. */
  PROGRAMS("COMMAND"),
  STATES("STATE"),
  CAUSES("CAUSE"),
  EVENTS("EVENT"),
  ROLES("ROLE"),
  SPREADS,
  APPS("APP"),
  APP_NAMES,
  /** The containers of the app that the command line names. */
  CONTAINERS("CONTAINER", "[CONTAINER] -- COMMAND"),
  /** The groups or services of the app that the command line names. */
  TASKS("TASK", "SERVICE"),
  SCHEDULES("SCHEDULE"),
  QUEUES("QUEUE"),
  NODES("NODE"),
  RACKS("RACK"),
  LABELS("LABEL"),
  MANAGERS,
  USERS("USER"),
  SECRETS,
  VOLUMES;

  @SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable.
  private final List<String> labels;

  Candidates(String... labels) {
    this.labels = List.of(labels);
  }

  static Candidates of(ArgSpec argument) {
    if (argument.userObject() instanceof Field field
        && field.isAnnotationPresent(Completes.class)) {
      return field.getAnnotation(Completes.class).value();
    }
    return Stream.of(values())
        .filter(each -> each.labels.contains(argument.paramLabel()))
        .findFirst()
        .orElse(argument.auxiliaryTypes()[0] == Path.class ? FILES : NOTHING);
  }

  /** The values that are known without a cluster. */
  List<?> fixed() {
    return switch (this) {
      case STATES ->
          Stream.of(AppState.values()).map(state -> state.name().toLowerCase(Locale.ROOT)).toList();
      case CAUSES -> List.of(ExitCause.values());
      case EVENTS -> Stream.concat(AlertEvent.OF_APPS.stream(), Stream.of("ended")).toList();
      case ROLES -> List.of(Caller.Role.values());
      case SPREADS -> List.of(Placement.Spread.values());
      default -> List.of();
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
