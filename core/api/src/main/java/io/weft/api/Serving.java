package io.weft.api;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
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
 * @param fixedPorts the numbers of those ports that the node does not pick
 * @param volumes the names of the folders that outlive a service's instance. The node passes each
 *     path in {@code WEFT_VOLUME_<NAME>}.
 * @param uses the services whose stable addresses a service's instance gets, in {@code
 *     WEFT_SERVICE_<SERVICE>_<PORT>}
 * @param minJava the lowest version of Java that the container may get, or null for any. A command
 *     finds that JDK in {@code JAVA_HOME} and on its {@code PATH}.
 */
public record Serving(
    List<String> ports,
    @Nullable HealthCheck check,
    Duration startTimeout,
    Duration stopGrace,
    boolean atMostOne,
    Map<String, Integer> fixedPorts,
    List<String> volumes,
    List<Upstream> uses,
    @Nullable Integer minJava) {
  public static final Serving DEFAULT =
      new Serving(List.of(), null, Duration.ofMinutes(1), Duration.ofSeconds(30), false);

  public static final int MAX_JAVA = 999;

  private static final int MAX_PORTS = 32;
  private static final int MAX_VOLUMES = 16;
  private static final int MAX_USES = 32;
  private static final Pattern NAME = Pattern.compile("[a-z][a-z0-9_-]{0,31}");

  public Serving {
    Checks.range("the number of ports", ports.size(), 0, MAX_PORTS);
    ports = ports.stream().map(port -> port.toLowerCase(Locale.ROOT)).toList();
    Set<String> variables = new HashSet<>();
    for (String port : ports) {
      Checks.require(
          NAME.matcher(port).matches(),
          "'"
              + port
              + "' is not a port's name, such as http; write {http: 8080} to fix its number");
      Checks.require(variables.add(variableFor(port)), "two ports are named '" + port + "'");
    }
    if (check != null && !check.runsCommand()) {
      Checks.require(
          ports.contains(check.port()),
          "the check is on the port '" + check.port() + "', but the ports are " + ports);
    }
    Checks.require(startTimeout.toMillis() > 0, "the start timeout must be longer than 0s");
    // What was stored in version 1 of the format has none of these three.
    fixedPorts = checkFixedPorts(requireNonNullElse(fixedPorts, Map.of()), ports);
    volumes = checkVolumes(requireNonNullElse(volumes, List.of()));
    uses = checkUses(requireNonNullElse(uses, List.of()));
    Checks.require(
        minJava == null || (minJava >= 1 && minJava <= MAX_JAVA),
        "a version of Java is a number such as 21, not " + minJava);
  }

  /** Creates rules without fixed ports, volumes or services to use. */
  public Serving(
      List<String> ports,
      @Nullable HealthCheck check,
      Duration startTimeout,
      Duration stopGrace,
      boolean atMostOne) {
    this(ports, check, startTimeout, stopGrace, atMostOne, Map.of(), List.of(), List.of(), null);
  }

  /** Returns a copy in which these of its ports have these numbers on every node. */
  public Serving withFixedPorts(Map<String, Integer> numbers) {
    return new Serving(
        ports, check, startTimeout, stopGrace, atMostOne, numbers, volumes, uses, minJava);
  }

  public Serving withCheck(@Nullable HealthCheck newCheck) {
    return new Serving(
        ports, newCheck, startTimeout, stopGrace, atMostOne, fixedPorts, volumes, uses, minJava);
  }

  public Serving withMinJava(@Nullable Integer version) {
    return new Serving(
        ports, check, startTimeout, stopGrace, atMostOne, fixedPorts, volumes, uses, version);
  }

  /** Whether the check runs a command inside the container. */
  public boolean checksByCommand() {
    return check != null && check.runsCommand();
  }

  public Serving withVolumes(List<String> names) {
    return new Serving(
        ports, check, startTimeout, stopGrace, atMostOne, fixedPorts, names, uses, minJava);
  }

  public Serving withUses(List<Upstream> services) {
    return new Serving(
        ports, check, startTimeout, stopGrace, atMostOne, fixedPorts, volumes, services, minJava);
  }

  /** The environment variable that holds a port's number. */
  public static String variableFor(String port) {
    return "WEFT_PORT_" + upperCase(port);
  }

  /** The environment variable that holds a volume's path. */
  public static String variableForVolume(String volume) {
    return "WEFT_VOLUME_" + upperCase(volume);
  }

  private static String upperCase(String name) {
    return name.toUpperCase(Locale.ROOT).replace('-', '_');
  }

  private static Map<String, Integer> checkFixedPorts(
      Map<String, Integer> written, List<String> ports) {
    SortedMap<String, Integer> fixed = new TreeMap<>();
    written.forEach(
        (name, number) -> {
          String port = name.toLowerCase(Locale.ROOT);
          Checks.require(ports.contains(port), "'" + name + "' is not among the ports " + ports);
          Checks.range("the port '" + name + "'", number, 1, Expose.MAX_PORT);
          Checks.require(!fixed.containsValue(number), "two ports have the number " + number);
          fixed.put(port, number);
        });
    return Collections.unmodifiableSortedMap(fixed);
  }

  private static List<String> checkVolumes(List<String> written) {
    Checks.range("the number of volumes", written.size(), 0, MAX_VOLUMES);
    List<String> names =
        written.stream().map(name -> name.toLowerCase(Locale.ROOT)).sorted().toList();
    Set<String> variables = new HashSet<>();
    for (String name : names) {
      Checks.require(
          NAME.matcher(name).matches(),
          "'" + name + "' is not a volume's name, such as data; Weft picks the folder");
      Checks.require(
          variables.add(variableForVolume(name)), "two volumes are named '" + name + "'");
    }
    return names;
  }

  private static List<Upstream> checkUses(List<Upstream> uses) {
    Checks.range("the number of used services", uses.size(), 0, MAX_USES);
    Set<String> variables = new HashSet<>();
    for (Upstream used : uses) {
      Checks.require(
          variables.add(used.variableFor("")),
          "two used services are named '" + used.service() + "', and would get the same variables");
    }
    return uses.stream().sorted(Comparator.comparing(Upstream::toString)).toList();
  }
}
