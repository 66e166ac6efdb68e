package io.weft.protocol.document;

import io.weft.api.Durations;
import io.weft.api.HealthCheck;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads and writes a service's {@code check}. */
final class CheckFormat {
  private CheckFormat() {}

  static HealthCheck read(Value value, List<String> ports) {
    Section check = value.section("port", "http", "command", "every", "timeout", "failures");
    List<String> command = LaunchFormat.command(check.at("command"));
    if (command.isEmpty() && check.find("command").isPresent()) {
      throw check.at("command").refusal("the check's command is empty");
    }
    String port =
        check
            .text("port")
            .or(() -> command.isEmpty() ? ports.stream().findFirst() : Optional.of(""))
            .orElseThrow(
                () ->
                    value.refusal(
                        "a check needs a port or a 'command'; add 'ports: [http]' to the service"));
    return value.check(
        () ->
            new HealthCheck(
                port,
                check.text("http").orElse(null),
                check.get("every", Durations::parse).orElse(HealthCheck.DEFAULT_EVERY),
                check.get("timeout", Durations::parse).orElse(HealthCheck.DEFAULT_TIMEOUT),
                check.integer(
                    "failures", 1, HealthCheck.MAX_FAILURES, HealthCheck.DEFAULT_FAILURES),
                command));
  }

  static Map<String, Object> write(HealthCheck check) {
    Map<String, Object> tree = new LinkedHashMap<>();
    if (check.runsCommand()) {
      tree.put("command", check.command());
    } else {
      tree.put("port", check.port());
    }
    Optional.ofNullable(check.http()).ifPresent(path -> tree.put("http", path));
    tree.put("every", Durations.format(check.every()));
    tree.put("timeout", Durations.format(check.timeout()));
    tree.put("failures", check.failures());
    return tree;
  }
}
