package io.weft.engine.decision;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.protocol.Grant;
import io.weft.protocol.document.Secrets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Puts the values of stored secrets into launches, and keeps them out of exits' messages. */
public final class SecretFiller {
  private static final int REMEMBERED = 32;
  private static final Pattern BARE_EXIT =
      Pattern.compile("exited with code \\d+|was killed( before it started)?");

  /** The causes whose messages can repeat what a container said or was given. */
  private static final Set<ExitCause> QUOTING =
      Set.of(ExitCause.EXITED, ExitCause.LAUNCH_FAILED, ExitCause.KILLED);

  private record Filled(Launch plain, Map<String, String> values, Launch launch) {}

  /** A large launch is sent to a node only once if all its grants hold the same object. */
  private final Deque<Filled> recent = new ArrayDeque<>();

  private final ClusterState state;

  SecretFiller(ClusterState state) {
    this.state = state;
  }

  /**
   * Returns the launch with a value in the place of each stored secret. Returns nothing if a secret
   * is missing, is no valid password, or makes the launch too large.
   */
  public static Optional<Launch> filled(Launch launch, Function<String, Optional<String>> secrets) {
    return valuesOf(launch, secrets).flatMap(values -> with(launch, values));
  }

  /**
   * Refuses a stored secret that the launch names as its registry's password, if it cannot be one.
   */
  public static void requirePassword(Launch launch, Function<String, Optional<String>> secrets) {
    Image image = launch.image();
    if (image == null || image.storedPassword() == null) {
      return;
    }
    String value = secrets.apply(image.storedPassword()).orElse(null);
    if (value != null && (value.isEmpty() || value.length() > Image.MAX_PASSWORD_LENGTH)) {
      throw Refusal.invalid(
          "the stored secret '%s' is the registry's password for %s, so it must have 1 to %d characters"
              .formatted(image.storedPassword(), image, Image.MAX_PASSWORD_LENGTH));
    }
  }

  /** Returns the message of a container's exit as anyone may read it. */
  public static String shownMessage(ClusterState state, Container container, Exit exit) {
    Launch launch = state.launchOf(container).orElse(null);
    if (launch == null) {
      return exit.message();
    }
    App app = state.app(container.app());
    Optional<Launch> asStarted =
        filled(
            launch,
            name ->
                state
                    .tenants()
                    .secrets()
                    .findFor(app, name)
                    .filter(secret -> secret.atMillis() < container.grantedAtMillis())
                    .map(Entry.SecretSet::value));
    if (asStarted.isPresent()
        || !QUOTING.contains(exit.cause())
        || BARE_EXIT.matcher(exit.message()).matches()
        || exit.message().contains(Secrets.UNFILLED)) {
      return Secrets.hiddenIn(exit.message(), asStarted.orElse(launch));
    }
    // The value that the container had is gone, so it cannot be found in the message.
    return "failed with code "
        + exit.code()
        + "; the cause is only in its logs, since a secret of it has changed";
  }

  /** Work that cannot be filled in stays as it is, and its node then fails the launch. */
  Grant.Work fill(AppId id, Grant.Work work) {
    if (!(work instanceof Grant.Command command)
        || command.launch().storedSecretNames().isEmpty()) {
      return work;
    }
    App app = state.app(id);
    return valuesOf(command.launch(), name -> state.tenants().secrets().valueFor(app, name))
        .flatMap(values -> remembered(command.launch(), values))
        .<Grant.Work>map(
            launch -> new Grant.Command(command.task(), launch, command.bus(), command.master()))
        .orElse(work);
  }

  private Optional<Launch> remembered(Launch plain, Map<String, String> values) {
    for (Filled each : recent) {
      if (each.plain().equals(plain) && each.values().equals(values)) {
        return Optional.of(each.launch());
      }
    }
    Optional<Launch> filled = with(plain, values);
    filled.ifPresent(launch -> recent.addFirst(new Filled(plain, values, launch)));
    if (recent.size() > REMEMBERED) {
      recent.removeLast();
    }
    return filled;
  }

  private static Optional<Map<String, String>> valuesOf(
      Launch launch, Function<String, Optional<String>> secrets) {
    Map<String, String> values = new TreeMap<>();
    List<String> names = launch.storedSecretNames();
    names.forEach(name -> secrets.apply(name).ifPresent(value -> values.put(name, value)));
    return Optional.of(values).filter(all -> all.keySet().containsAll(names));
  }

  private static Optional<Launch> with(Launch launch, Map<String, String> values) {
    if (values.isEmpty()) {
      return Optional.of(launch);
    }
    try {
      return Optional.of(launch.withSecretsFilledIn(name -> requireNonNull(values.get(name))));
    } catch (IllegalArgumentException unfit) {
      return Optional.empty();
    }
  }
}
