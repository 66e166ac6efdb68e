package io.weft.protocol.document;

import io.weft.api.FileRef;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Resources;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads and writes the keys of a spec that tasks and services have in common. */
final class LaunchFormat {
  private static final List<String> KEYS =
      List.of(
          "command",
          "image",
          "env",
          "secrets",
          "files",
          "nodeServices",
          "memory",
          "cpus",
          "cpuCap",
          "resources",
          "placement");

  private LaunchFormat() {}

  static Section section(Value value, String... furtherKeys) {
    ImageFormat.refuseMisplacedKeys(value);
    return value.section(
        Stream.concat(KEYS.stream(), Stream.of(furtherKeys)).toArray(String[]::new));
  }

  static Map<String, Object> write(Launch launch, Resources size, Placement placement) {
    Map<String, Object> tree = new LinkedHashMap<>();
    Optional.ofNullable(launch.image())
        .ifPresent(image -> tree.put("image", ImageFormat.write(image)));
    if (!launch.command().isEmpty()) {
      tree.put("command", launch.command());
    }
    Map<String, String> shown = new TreeMap<>(launch.env());
    launch.secrets().forEach(shown::remove);
    tree.put("env", VariableFormat.writeEnv(shown));
    tree.put("secrets", VariableFormat.writeSecrets(launch));
    tree.put("files", FileFormat.write(launch.files()));
    tree.put("nodeServices", launch.nodeServices());
    tree.put("memory", size.memoryBytes());
    tree.put("cpus", size.cpus());
    tree.put("cpuCap", launch.cpuCap());
    tree.put("resources", size.counts());
    if (!placement.withGang(false).equals(Placement.ANYWHERE)) {
      tree.put(
          "placement",
          new TreeMap<>(
              Map.of(
                  "nodes",
                  placement.nodes(),
                  "racks",
                  placement.racks(),
                  "labels",
                  placement.labels(),
                  "avoid",
                  placement.avoid(),
                  "spread",
                  placement.spread())));
    }
    return tree;
  }

  static List<String> command(Value command) {
    if (command.isText() && command.text().chars().anyMatch(Character::isWhitespace)) {
      throw command.refusal(
          "no shell is implied, so write a list, as in [echo, hi] or [sh, -c, \"echo hi\"]");
    }
    return command.items().stream().map(Value::text).toList();
  }

  /** Reads {@code command} and {@code image}, of which a section needs at least one. */
  static Launch program(Value value, Section section, SpecFormat.LocalFiles local) {
    Image image = ImageFormat.readFrom(section, local);
    List<String> command =
        command(image == null ? section.require("command") : section.at("command"));
    return value.check(() -> image == null ? Launch.of(command) : Launch.ofImage(image, command));
  }

  static Placement placement(Section section) {
    Value value = section.at("placement");
    Section placement = value.section("nodes", "racks", "labels", "spread", "avoid");
    Function<String, List<String>> names =
        key -> placement.at(key).items().stream().map(item -> item.text().strip()).toList();
    return value.check(
        () ->
            new Placement(
                names.apply("nodes"),
                names.apply("racks"),
                names.apply("labels"),
                placement.get("spread", Placement.Spread::parse).orElse(Placement.Spread.NONE),
                false,
                names.apply("avoid")));
  }

  static Map<String, String> env(Section section, SpecFormat.LocalFiles local) {
    return VariableFormat.readEnv(section.at("env"), local);
  }

  /** Adds a section's {@code secrets} and {@code nodeServices} to a launch. */
  static Launch completed(Launch plain, Section section, SpecFormat.LocalFiles local) {
    Launch launch = VariableFormat.addSecrets(plain, section.at("secrets"), local);
    for (Map.Entry<String, Value> service : section.at("nodeServices").entries().entrySet()) {
      launch =
          launch.withNodeService(
              service.getKey(), service.getValue().isBlank() ? "" : service.getValue().text());
    }
    return launch;
  }

  static List<FileRef> files(Value list, Function<String, FileRef> localFile) {
    return list.items().stream().map(file -> FileFormat.read(file, localFile)).toList();
  }
}
