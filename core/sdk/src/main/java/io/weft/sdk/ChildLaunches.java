package io.weft.sdk;

import static java.util.Objects.requireNonNull;

import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Serving;
import io.weft.api.VerticleSpec;
import java.util.List;

/** Makes launches that inherit the files, variables, secrets and image of a master's own. */
final class ChildLaunches {
  private ChildLaunches() {}

  static Launch ofCommand(Launch master, List<String> command) {
    List<String> jars = requireNonNull(master.verticle()).classPath();
    Image image = master.image();
    return withVariablesOf(master, Launch.of(command))
        .withImage(image == null ? null : image.withEntrypoint(List.of()).withWorkdir("."))
        .withFiles(master.files().stream().filter(file -> !jars.contains(file.name())).toList());
  }

  static Launch ofVerticle(Launch master, String className, String config) {
    VerticleSpec verticle =
        new VerticleSpec(
            className, requireNonNull(master.verticle()).classPath(), config, List.of());
    return withVariablesOf(master, Launch.ofVerticle(verticle, master.files()))
        .withImage(master.image())
        .withServing(Serving.DEFAULT.withMinJava(master.minJava() == 0 ? null : master.minJava()));
  }

  private static Launch withVariablesOf(Launch master, Launch child) {
    return child
        .withEnv(master.env())
        .withSecrets(master.secretValues())
        .withStoredSecrets(master.storedSecrets());
  }
}
