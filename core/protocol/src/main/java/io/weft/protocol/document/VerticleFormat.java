package io.weft.protocol.document;

import com.fasterxml.jackson.databind.util.RawValue;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.VerticleSpec;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads and writes the keys of a service or a master that describe its verticle. */
final class VerticleFormat {
  static final List<String> KEYS =
      List.of(
          "jar", "verticle", "libs", "config", "jvmOptions", "deploymentOptions", "vertxOptions");

  private VerticleFormat() {}

  /** Returns a launch with the verticle and all its files. */
  static Launch read(Value value, Section service, SpecFormat.LocalFiles local) {
    List<FileRef> files = new ArrayList<>();
    files.add(FileFormat.read(service.require("jar"), local::describe));
    service.at("libs").items().forEach(entry -> files.addAll(libraries(entry, local)));
    List<FileRef> others = LaunchFormat.files(service.at("files"), local::describe);
    // A file that the spec names itself takes the place of the manifest's.
    Set<String> names = new HashSet<>();
    Stream.concat(files.stream(), others.stream()).forEach(file -> names.add(file.name()));
    service.at("jar").check(() -> local.manifestLibraries(files.get(0))).stream()
        .filter(library -> names.add(library.name()))
        .forEachOrdered(files::add);
    List<String> classPath = files.stream().map(FileRef::name).toList();
    files.addAll(others);
    String className =
        service
            .text("verticle")
            .orElseGet(() -> service.at("jar").check(() -> local.mainVerticle(files.get(0))));
    VertxOptionsFormat.Json json =
        VertxOptionsFormat.read(
            service.at("config"), service.at("deploymentOptions"), service.at("vertxOptions"));
    Secrets.requireNotHidden(service.at("config"));
    List<String> options = service.at("jvmOptions").items().stream().map(Value::text).toList();
    return value.check(
        () ->
            Launch.ofVerticle(
                new VerticleSpec(
                    className,
                    classPath,
                    json.config(),
                    options,
                    json.deploymentOptions(),
                    json.vertxOptions()),
                files));
  }

  /** A folder stands for its jars, as it does after {@code --lib}. */
  private static List<FileRef> libraries(Value entry, SpecFormat.LocalFiles local) {
    Optional<List<FileRef>> jars =
        entry.isText() ? entry.check(() -> local.jarsIn(entry.text())) : Optional.empty();
    return jars.orElseGet(() -> List.of(FileFormat.read(entry, local::describe)));
  }

  /** Adds the verticle to a tree that {@link LaunchFormat} has written. */
  static void write(VerticleSpec verticle, List<FileRef> allFiles, Map<String, Object> tree) {
    Map<String, FileRef> files = new LinkedHashMap<>();
    allFiles.forEach(file -> files.put(file.name(), file));
    List<FileRef> jars = verticle.classPath().stream().map(files::remove).toList();
    tree.put("files", FileFormat.write(files.values()));
    tree.put("jar", FileFormat.write(jars.get(0)));
    tree.put("libs", FileFormat.write(jars.subList(1, jars.size())));
    if (!verticle.needsManifest()) {
      tree.put("verticle", verticle.className());
    }
    tree.put("config", new RawValue(verticle.config()));
    tree.put("jvmOptions", verticle.jvmOptions());
    if (verticle.hasOptions()) {
      tree.put("deploymentOptions", new RawValue(verticle.deploymentOptions()));
      tree.put("vertxOptions", new RawValue(verticle.vertxOptions()));
    }
  }
}
