package io.weft.nm;

import com.sun.management.OperatingSystemMXBean;
import io.weft.api.Durations;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.cluster.KeyFiles;
import io.weft.cluster.Network;
import io.weft.cluster.SettingTypes;
import io.weft.nm.instance.PortRange;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.TextFiles;
import io.weft.protocol.document.Value;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A NodeManager's settings. {@code config/nm.yaml} explains each.
 *
 * @param file where they were read from
 * @param key reads the cluster's key, which may not exist yet when the settings are read
 */
public record NodeSettings(
    Path file,
    String cluster,
    String id,
    Path dataDir,
    Supplier<ClusterKey> key,
    List<InetSocketAddress> resourceManagers,
    Network network,
    Resources capacity,
    String rack,
    List<String> labels,
    Containers containers,
    Duration keepLogs,
    long maxCacheBytes) {

  /** How containers are limited and stopped. */
  public record Containers(
      boolean cgroups,
      @Nullable Path cgroupBase,
      boolean cpuCap,
      int maxProcesses,
      Duration stopGrace,
      PortRange ports) {}

  public static NodeSettings read(Path file) {
    Section settings =
        Documents.read(file)
            .section(
                "cluster",
                "id",
                "dataDir",
                "key",
                "keyFile",
                "resourceManagers",
                "network",
                "memory",
                "cpus",
                "resources",
                "rack",
                "labels",
                "containers",
                "keepLogs",
                "maxCache");
    List<InetSocketAddress> managers = resourceManagers(settings.at("resourceManagers"));
    Resources capacity = settings.resources(hostCapacity());
    if (capacity.memoryBytes() < 4 * Sizes.MIB) {
      throw settings.at("memory").refusal("a node needs at least 4 MiB; give a unit, as in 16GiB");
    }
    if (capacity.milliCpus() == 0) {
      throw settings.at("cpus").refusal("a node needs more than 0 cpus");
    }
    return new NodeSettings(
        file.toAbsolutePath().normalize(),
        settings.get("cluster", SettingTypes::name).orElse("weft"),
        settings
            .get("id", SettingTypes::name)
            .orElseGet(() -> settings.at("id").check(() -> SettingTypes.name(Network.hostName()))),
        settings.require("dataDir").as(TextFiles.pathBeside(file)),
        KeyFiles.in(
            settings,
            () -> settings.require("keyFile").as(TextFiles.pathBeside(file)),
            KeyFiles::read),
        managers,
        Network.read(
            settings.at("network"),
            Network.ANY_LOOPBACK_PORTS,
            () -> addressTowards(managers.get(0), settings.at("resourceManagers"))),
        capacity,
        settings.get("rack", SettingTypes::name).orElse("default"),
        settings.at("labels").items().stream()
            .map(label -> label.as(SettingTypes::name))
            .distinct()
            .sorted()
            .toList(),
        containers(
            settings
                .at("containers")
                .section("cgroups", "cgroupBase", "cpuCap", "maxProcesses", "stopGrace", "ports")),
        settings.get("keepLogs", Durations::parse).orElse(Duration.ofDays(7)),
        settings.get("maxCache", Sizes::parse).orElse(10 * Sizes.GIB));
  }

  private static List<InetSocketAddress> resourceManagers(Value list) {
    return list.items().isEmpty()
        ? List.of(InetSocketAddress.createUnresolved(Network.LOOPBACK, Network.DEFAULT_MEMBER_PORT))
        : list.items().stream().map(each -> each.as(Network::parseAddress)).toList();
  }

  private static String addressTowards(InetSocketAddress manager, Value place) {
    try {
      return Network.addressTowards(manager);
    } catch (IOException e) {
      throw place.refusal(
          "this host has no way to "
              + manager.getHostString()
              + " ("
              + IoErrors.describe(e)
              + "); correct it, or set network.host");
    }
  }

  private static Containers containers(Section containers) {
    return new Containers(
        containers.flag("cgroups", true),
        containers.get("cgroupBase", base -> Path.of("/", base).normalize()).orElse(null),
        containers.flag("cpuCap", false),
        containers.integer("maxProcesses", 1, 4_194_304, 4096),
        containers.get("stopGrace", Durations::parse).orElse(Duration.ofSeconds(5)),
        containers.get("ports", PortRange::parse).orElse(PortRange.DEFAULT));
  }

  /** The JVM's figures respect the limits that this process itself runs under. */
  private static Resources hostCapacity() {
    long memory =
        ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getTotalMemorySize();
    long keptForHost = Math.min(Sizes.GIB, memory / 10);
    return Resources.of(
        (memory - keptForHost) / Sizes.MIB * Sizes.MIB, Runtime.getRuntime().availableProcessors());
  }
}
