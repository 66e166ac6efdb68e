package io.weft.engine.apps;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.api.VerticleSpec;
import io.weft.engine.state.App;
import io.weft.protocol.document.SpecChanges;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps services from replacing an app only because their default names are the same. Many
 * unrelated specs are called {@code service.yaml}, and many unrelated jars {@code app.jar}.
 */
final class DefaultNames {
  private DefaultNames() {}

  /**
   * Returns the spec with which to update the app, in the given group. Refuses if the spec may be
   * unrelated work.
   */
  static AppSpec asUpdateOf(App app, AppSpec submitted, @Nullable String group) {
    AppSpec running = app.spec();
    AppSpec spec = submitted.withGroup(group);
    if (SpecChanges.areAlike(running, spec)) {
      return running; // The app stays tied to its own file if an equal copy is submitted.
    }
    if (!isSameWork(running, submitted)) {
      String origin = running.namedAfter();
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          ("'%s' is only a default name here, and %s %s%s already has it; choose another name,"
                  + " or give that one to replace the app ('name' in a spec, --name with deploy)")
              .formatted(
                  spec.name(),
                  app.group() == null ? "your" : "your group's",
                  app.id(),
                  origin == null || origin.equals(AppSpec.UNKNOWN_PLACE) ? "" : " from " + origin));
    }
    return spec;
  }

  static boolean isSameWork(AppSpec running, AppSpec spec) {
    String place = spec.namedAfter();
    if (place == null || isGroupsWork(running, spec)) {
      return true;
    }
    if (running.namedAfter() == null) {
      // The running app's name was chosen, or its origin was not stored. So compare the programs.
      return programs(running).equals(programs(spec));
    }
    return place.equals(running.namedAfter())
        && !place.equals(AppSpec.UNKNOWN_PLACE)
        && spec.services().stream().anyMatch(each -> running.service(each.name()).isPresent());
  }

  /** Each colleague has a checkout of their own, so the place says nothing about a group's app. */
  private static boolean isGroupsWork(AppSpec running, AppSpec spec) {
    String group = running.group();
    Map<String, String> programs = programs(running);
    return group != null
        && spec.services().stream()
            .anyMatch(
                each ->
                    (group.equals(spec.group()) && !isNamedAfterImage(spec, each))
                        ? programs.containsKey(each.name())
                        : program(each.launch()).equals(programs.get(each.name())));
  }

  /** A repository is the same place for every colleague, so it must match. */
  private static boolean isNamedAfterImage(AppSpec spec, ServiceSpec service) {
    return service.launch().image() != null && program(service.launch()).equals(spec.namedAfter());
  }

  private static Map<String, String> programs(AppSpec spec) {
    return spec.services().stream()
        .collect(Collectors.toMap(ServiceSpec::name, each -> program(each.launch())));
  }

  /** Only a node reads the manifest of a jar by URL, so that jar's URL stands for its verticle. */
  private static String program(Launch launch) {
    VerticleSpec verticle = launch.verticle();
    if (verticle == null) {
      return launch.image() == null ? launch.program() : launch.image().unversionedName();
    }
    return verticle.needsManifest()
        ? launch.files().stream()
            .filter(file -> file.name().equals(verticle.classPath().get(0)))
            .map(jar -> requireNonNullElse(jar.url(), jar.sha256()))
            .findFirst()
            .orElseThrow()
        : verticle.className();
  }
}
