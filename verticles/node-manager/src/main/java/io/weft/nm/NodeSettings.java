package io.weft.nm;

import com.sun.management.OperatingSystemMXBean;
import io.weft.api.Durations;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.cluster.Network;
import io.weft.cluster.SettingTypes;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.Section;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A NodeManager's settings. {@code config/nm.yaml} explains each.
 *
 * @param file where they were read from
 */
public record NodeSettings(
    Path file,
    String cluster,
    String id,
    Path dataDir,
    Path keyFile,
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
      Duration stopGrace) {}

  public static NodeSettings read(Path file) {
    Section settings =
        Documents.read(file)
            .section(
                "cluster",
                "id",
                "dataDir",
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
    List<InetSocketAddress> managers =
        settings.at("resourceManagers").items().stream()
            .map(each -> each.as(Network::parseAddress))
            .toList();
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
        settings.require("id").as(SettingTypes::name),
        settings.require("dataDir").as(SettingTypes.pathBeside(file)),
        settings.require("keyFile").as(SettingTypes.pathBeside(file)),
        managers.isEmpty()
            ? List.of(
                InetSocketAddress.createUnresolved(Network.LOOPBACK, Network.DEFAULT_MEMBER_PORT))
            : managers,
        Network.read(settings.at("network"), Network.ANY_LOOPBACK_PORTS),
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
                .section("cgroups", "cgroupBase", "cpuCap", "maxProcesses", "stopGrace")),
        settings.get("keepLogs", Durations::parse).orElse(Duration.ofDays(7)),
        settings.get("maxCache", Sizes::parse).orElse(10 * Sizes.GIB));
  }

  private static Containers containers(Section containers) {
    return new Containers(
        containers.flag("cgroups", true),
        containers.get("cgroupBase", base -> Path.of("/", base).normalize()).orElse(null),
        containers.flag("cpuCap", false),
        containers.integer("maxProcesses", 1, 4_194_304, 4096),
        containers.get("stopGrace", Durations::parse).orElse(Duration.ofSeconds(5)));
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
