package io.weft.api;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The ports, the health check and the timeouts of a container that serves requests.
 *
 * @param ports the names of the ports. The node picks a free port for each name, and passes its
 *     number in {@code WEFT_PORT_<NAME>}.
 * @param check the health check, or null. Without a check, a verticle is ready once its {@code
 *     start} has completed, and a command is ready at once.
 * @param startTimeout how long the container may take to become ready
 * @param stopGrace how long the container may take to finish its requests and stop
 * @param atMostOne whether the container is killed when its node is cut off from the cluster,
 *     before a replacement can start
 */
public record Serving(
    List<String> ports,
    @Nullable HealthCheck check,
    Duration startTimeout,
    Duration stopGrace,
    boolean atMostOne) {
  public static final Serving DEFAULT =
      new Serving(List.of(), null, Duration.ofMinutes(1), Duration.ofSeconds(30), false);

  private static final int MAX_PORTS = 32;
  private static final Pattern PORT_NAME = Pattern.compile("[a-z][a-z0-9_-]{0,31}");

  public Serving {
    Checks.range("the number of ports", ports.size(), 0, MAX_PORTS);
    ports = ports.stream().map(port -> port.toLowerCase(Locale.ROOT)).toList();
    Set<String> variables = new HashSet<>();
    for (String port : ports) {
      Checks.require(
          PORT_NAME.matcher(port).matches(),
          "'" + port + "' is not a port's name, such as http; Weft picks the number");
      Checks.require(variables.add(variableFor(port)), "two ports are named '" + port + "'");
    }
    if (check != null) {
      Checks.require(
          ports.contains(check.port()),
          "the check is on the port '" + check.port() + "', but the ports are " + ports);
    }
    Checks.require(startTimeout.toMillis() > 0, "the start timeout must be longer than 0s");
  }

  /** The environment variable that holds a port's number. */
  public static String variableFor(String port) {
    return "WEFT_PORT_" + port.toUpperCase(Locale.ROOT).replace('-', '_');
  }
}
