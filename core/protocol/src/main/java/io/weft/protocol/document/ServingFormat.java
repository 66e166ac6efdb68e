package io.weft.protocol.document;

import io.weft.api.Durations;
import io.weft.api.Expose;
import io.weft.api.HealthCheck;
import io.weft.api.Serving;
import io.weft.api.Upstream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and writes the keys that make a {@link Serving}. */
final class ServingFormat {
  private ServingFormat() {}

  static Serving read(Value value, Section service) {
    Value written = service.at("ports");
    List<String> ports = portNames(service);
    Map<String, Integer> fixed = new TreeMap<>();
    written.items().stream()
        .filter(Value::isMapping)
        .forEach(
            item ->
                item.entries()
                    .forEach(
                        (name, number) -> {
                          if (!number.isBlank()) {
                            fixed.put(name, number.integer(1, Expose.MAX_PORT));
                          }
                        }));
    HealthCheck check =
        service
            .find("check")
            .map(each -> CheckFormat.read(each, ports))
            .orElseGet(() -> defaultCheck(service, ports));
    Serving plain =
        value.check(
            () ->
                new Serving(
                    ports,
                    check,
                    service
                        .get("startTimeout", Durations::parse)
                        .orElse(Serving.DEFAULT.startTimeout()),
                    service.get("stopGrace", Durations::parse).orElse(Serving.DEFAULT.stopGrace()),
                    service.flag("atMostOne", false)));
    List<String> volumes =
        service.at("volumes").items().stream().map(name -> name.text().strip()).toList();
    List<Upstream> uses =
        service.at("uses").items().stream().map(used -> used.as(Upstream::parse)).toList();
    // The parts are added one by one, so that each fault is reported at its own line.
    Serving numbered = written.check(() -> plain.withFixedPorts(fixed));
    Serving stored = service.at("volumes").check(() -> numbered.withVolumes(volumes));
    Serving linked = service.at("uses").check(() -> stored.withUses(uses));
    return linked.withMinJava(
        service.find("java").map(java -> java.integer(1, Serving.MAX_JAVA)).orElse(null));
  }

  /** Writes the keys that a service and a master both have. */
  static void writeShared(Serving serving, Map<String, Object> tree) {
    tree.put(
        "ports",
        serving.ports().stream()
            .map(
                name ->
                    serving.fixedPorts().containsKey(name)
                        ? Map.of(name, serving.fixedPorts().get(name))
                        : name)
            .toList());
    Optional.ofNullable(serving.minJava()).ifPresent(version -> tree.put("java", version));
    tree.put("startTimeout", Durations.format(serving.startTimeout()));
  }

  static void writeForService(Serving serving, Map<String, Object> tree) {
    Optional.ofNullable(serving.check())
        .ifPresent(check -> tree.put("check", CheckFormat.write(check)));
    tree.put("stopGrace", Durations.format(serving.stopGrace()));
    tree.put("atMostOne", serving.atMostOne());
    if (!serving.volumes().isEmpty()) {
      tree.put("volumes", serving.volumes());
    }
    if (!serving.uses().isEmpty()) {
      tree.put("uses", serving.uses().stream().map(Upstream::toString).toList());
    }
  }

  /** Each item of {@code ports} is a name, or names with their numbers. */
  private static List<String> portNames(Section service) {
    List<String> names =
        service.at("ports").items().stream()
            .flatMap(
                item ->
                    item.isMapping() ? item.entries().keySet().stream() : Stream.of(item.text()))
            .map(String::strip)
            .toList();
    return names.isEmpty() && service.find("expose").isPresent()
        ? List.of(Expose.DEFAULT_PORT_NAME)
        : names;
  }

  /** Without a check, a command would get the proxy's requests before it listens. */
  private static @Nullable HealthCheck defaultCheck(Section service, List<String> ports) {
    return ExposeFormat.read(service.at("expose"), ports).stream()
        .filter(
            exposed ->
                service.find("command").isPresent()
                    && ports.stream().anyMatch(exposed.to()::equalsIgnoreCase))
        .findFirst()
        .map(
            exposed ->
                new HealthCheck(
                    exposed.to(),
                    null,
                    HealthCheck.DEFAULT_EVERY,
                    HealthCheck.DEFAULT_TIMEOUT,
                    HealthCheck.DEFAULT_FAILURES))
        .orElse(null);
  }
}
