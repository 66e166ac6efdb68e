package io.weft.cli.services;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Expose;
import io.weft.api.HealthCheck;
import io.weft.api.Refusal;
import io.weft.api.Serving;
import io.weft.api.Upstream;
import io.weft.cli.completion.Candidates;
import io.weft.cli.completion.Completes;
import io.weft.cli.options.Converters;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.ExposeFormat;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code deploy} that say how instances are reached, checked and stopped. */
final class ServingOptions {
  @Option(
      names = "--port",
      paramLabel = "NAME[=NUMBER]",
      description = "A free port or a fixed one, which it reads as WEFT_PORT_<NAME>.")
  List<String> ports = new ArrayList<>();

  @Option(
      names = "--expose",
      paramLabel = "PORT",
      description =
          "A port on every node that leads to its first port, or '{port: 443, tls: SECRET}' and the like.")
  List<String> expose = new ArrayList<>();

  @Option(
      names = "--uses",
      paramLabel = "APP/SERVICE",
      description = "A service whose address it reads as WEFT_SERVICE_<SERVICE>_<PORT>.")
  List<String> uses = new ArrayList<>();

  @Option(
      names = "--volume",
      paramLabel = "NAME",
      description = "A folder that outlives each instance, which it reads as WEFT_VOLUME_<NAME>.")
  List<String> volumes = new ArrayList<>();

  @Completes(Candidates.NOTHING)
  @Option(
      names = "--check",
      paramLabel = "PATH",
      description = "An HTTP path on the first port that shows that it works.")
  @Nullable String checkPath;

  @Option(
      names = "--check-command",
      paramLabel = "SCRIPT",
      description = "A shell command that runs in each container, and exits with 0 while it works.")
  @Nullable String checkCommand;

  @Option(
      names = "--start-timeout",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "How long an instance may take to become ready. Default: 1m.")
  Duration startTimeout = Serving.DEFAULT.startTimeout();

  @Option(
      names = "--stop-grace",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "How long it may take to finish its requests and stop. Default: 30s.")
  Duration stopGrace = Serving.DEFAULT.stopGrace();

  @Option(
      names = "--at-most-one",
      description = "A singleton that also stops when its node is cut off.")
  boolean atMostOne;

  Serving serving(@Nullable Integer minJava) {
    List<String> names = portNames();
    return new Serving(
        names,
        check(names),
        startTimeout,
        stopGrace,
        atMostOne,
        fixedPorts(),
        volumes,
        uses.stream().map(Upstream::parse).toList(),
        minJava);
  }

  List<Expose> expose() {
    return expose.stream()
        .flatMap(
            text ->
                ExposeFormat.read(
                    Documents.parse("--expose", ("[" + text + "]").getBytes(UTF_8)), portNames())
                    .stream())
        .toList();
  }

  private @Nullable HealthCheck check(List<String> portNames) {
    if (checkCommand != null) {
      if (checkPath != null) {
        throw Refusal.invalid("give --check or --check-command, not both");
      }
      if (checkCommand.isBlank()) {
        throw Refusal.invalid("--check-command is empty, and so would always pass");
      }
      return HealthCheck.ofCommand(List.of("sh", "-c", checkCommand));
    }
    if (checkPath == null) {
      return null;
    }
    if (portNames.isEmpty()) {
      throw Refusal.invalid("a check needs a port; add --port http");
    }
    return new HealthCheck(
        portNames.get(0),
        checkPath,
        HealthCheck.DEFAULT_EVERY,
        HealthCheck.DEFAULT_TIMEOUT,
        HealthCheck.DEFAULT_FAILURES);
  }

  private List<String> portNames() {
    return ports.isEmpty() && !expose.isEmpty()
        ? List.of(Expose.DEFAULT_PORT_NAME)
        : ports.stream().map(port -> port.split("=", 2)[0]).toList();
  }

  private Map<String, Integer> fixedPorts() {
    Map<String, Integer> fixed = new TreeMap<>();
    for (String port : ports) {
      String[] parts = port.split("=", 2);
      if (parts.length == 2) {
        if (!parts[1].matches("\\d{1,5}")) {
          throw Refusal.invalid("--port takes a name or NAME=NUMBER, not '" + port + "'");
        }
        fixed.put(parts[0], Integer.valueOf(parts[1]));
      }
    }
    return fixed;
  }
}
