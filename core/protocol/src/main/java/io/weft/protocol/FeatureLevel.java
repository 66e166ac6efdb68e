package io.weft.protocol;

import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.api.VerticleSpec;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Feature levels keep a cluster of mixed versions from losing what a spec asks for, since a reader
 * skips the fields that it does not know.
 *
 * <p>Each daemon says which is the highest level that it understands. The level in force is in the
 * journal, and rises once every ResourceManager has the higher one. A spec that needs more than the
 * level in force is refused, and its containers go only to nodes that have its level.
 */
public final class FeatureLevel {
  /** The level of every spec that release 0.1.0 takes, and of a journal that names none. */
  public static final int FIRST = 1;

  /** The level from which the journal may hold stored secrets. */
  public static final int STORED_SECRETS = 2;

  /** The highest level that this version understands. */
  public static final int LATEST = 2;

  /** The level from which the journal may record tokens and removed ResourceManagers. */
  public static final int OPERATOR_ENTRIES = 2;

  /** The level from which the journal may clear a shared map with one entry. */
  public static final int CLEARED_MAPS = 2;

  /** The level from which a node can run a proxy. */
  public static final int PROXY = 2;

  /** The level from which the journal may hold alerts, and a node can post them. */
  public static final int ALERTS = 2;

  /** The level from which the journal may lengthen time limits, and a node obeys that. */
  public static final int EXTENSIONS = 2;

  /** The level from which a client can stream a task's standard input. */
  public static final int STDIN = 2;

  /** The level from which a launch can have an image. */
  public static final int IMAGES = 2;

  /** A key of a spec, the level that brought it, and how to tell that a spec uses it. */
  private record Feature(String key, int level, Predicate<AppSpec> isUsedBy) {}

  private static final List<Feature> FEATURES =
      List.of(
          new Feature(
              "retryDelay",
              2,
              spec -> spec.tasks().stream().anyMatch(task -> task.rules().retryDelay() != null)),
          new Feature(
              "when",
              2,
              spec -> spec.tasks().stream().anyMatch(task -> task.rules().when().followsFailure())),
          new Feature("notify", ALERTS, spec -> !spec.webhooks().isEmpty()),
          new Feature("schedule", 2, spec -> spec.schedule() != null),
          new Feature("stdin", STDIN, spec -> spec.stdin() != null),
          new Feature(
              "image",
              IMAGES,
              spec -> spec.launches().stream().anyMatch(launch -> launch.image() != null)),
          new Feature("group", 2, spec -> spec.group() != null),
          new Feature("{secret: NAME}", STORED_SECRETS, spec -> !spec.storedSecrets().isEmpty()),
          ofServices(
              "probation",
              2,
              service -> !service.probation().equals(ServiceSpec.DEFAULT_PROBATION)),
          ofServices("a check by command", 2, service -> service.serving().checksByCommand()),
          ofLaunches(
              "Main-Verticle by URL",
              2,
              launch -> launch.verticle() != null && launch.verticle().needsManifest()),
          ofLaunches(
              "deploymentOptions or vertxOptions",
              2,
              launch -> launch.verticle() != null && launch.verticle().hasOptions()),
          ofLaunches("java", 2, launch -> launch.minJava() > 0),
          ofServices("canary", 2, service -> service.canary() > 0),
          ofServices("autoscale", 2, service -> service.autoscale() != null),
          ofServices("expose", 2, service -> !service.expose().isEmpty()),
          ofServices("uses", 2, service -> !service.serving().uses().isEmpty()),
          ofServices("volumes", 2, service -> !service.serving().volumes().isEmpty()),
          ofServices("a fixed port", 2, service -> !service.serving().fixedPorts().isEmpty()),
          ofServices("per-node", 2, ServiceSpec::perNode));

  private FeatureLevel() {}

  public static int neededBy(AppSpec spec) {
    return usedBy(spec).mapToInt(Feature::level).max().orElse(FIRST);
  }

  /** Refuses a spec that needs a higher level than the one in force. */
  public static void requireInForce(AppSpec spec, int inForce) {
    Optional<Feature> missing =
        usedBy(spec).filter(feature -> feature.level() > inForce).findFirst();
    if (missing.isPresent()) {
      throw notInForce(missing.get().key(), missing.get().level(), inForce);
    }
  }

  private static Refusal notInForce(String key, int level, int inForce) {
    return new Refusal(
        Refusal.Kind.CONFLICT,
        "'%s' needs feature level %d, and the cluster is at level %d; upgrade every ResourceManager that 'weft cluster' shows at a lower level, or leave the key out"
            .formatted(key, level, inForce));
  }

  /**
   * Refuses a launch of a user's master that needs a level which the app's spec may not have, since
   * an older node would ignore a part of it.
   */
  public static void requireAllowedInAsk(Launch launch, int minJavaOfMaster, int inForce) {
    if (launch.image() != null && inForce < IMAGES) {
      throw notInForce("image", IMAGES, inForce);
    }
    VerticleSpec verticle = launch.verticle();
    if (verticle != null && (verticle.needsManifest() || verticle.hasOptions())) {
      throw Refusal.invalid(
          "a master must name the class of a verticle, and cannot give it deploymentOptions or vertxOptions");
    }
    if (launch.serving() != null && launch.serving().checksByCommand()) {
      throw Refusal.invalid("only the services of a spec can have a check by command");
    }
    if (launch.minJava() > minJavaOfMaster) {
      throw Refusal.invalid(
          "a launch needs Java %1$d; give the app's master 'java: %1$d' too"
              .formatted(launch.minJava()));
    }
  }

  /** Refuses to take in a cluster's state that may hold what this daemon does not understand. */
  public static void requireSupported(int inForce, int supported) {
    if (inForce > supported) {
      throw Refusal.failed(
          "the cluster is at feature level %d, and this daemon has only level %d; %s"
              .formatted(
                  inForce,
                  supported,
                  inForce > LATEST
                      ? "upgrade Weft"
                      : "remove 'maxFeatureLevel' from its settings"));
    }
  }

  private static Stream<Feature> usedBy(AppSpec spec) {
    return FEATURES.stream().filter(feature -> feature.isUsedBy().test(spec));
  }

  private static Feature ofServices(String key, int level, Predicate<ServiceSpec> isUsedBy) {
    return new Feature(key, level, spec -> spec.services().stream().anyMatch(isUsedBy));
  }

  /** A key that services and masters both have. */
  private static Feature ofLaunches(String key, int level, Predicate<Launch> isUsedBy) {
    return new Feature(
        key,
        level,
        spec ->
            spec.services().stream().map(ServiceSpec::launch).anyMatch(isUsedBy)
                || (spec.master() != null && isUsedBy.test(spec.master().launch())));
  }
}
