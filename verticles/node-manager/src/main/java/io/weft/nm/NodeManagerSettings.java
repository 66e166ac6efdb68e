package io.weft.nm;

import static java.util.stream.Collectors.toMap;

import com.sun.management.OperatingSystemMXBean;
import io.weft.api.Durations;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.cluster.host.Network;
import io.weft.cluster.host.SettingTypes;
import io.weft.cluster.security.KeyFiles;
import io.weft.nm.instance.PortRange;
import io.weft.nm.jvm.Jdks;
import io.weft.nm.sandbox.SandboxSettings;
import io.weft.nm.users.Accounts;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.DaemonVersion;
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
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A NodeManager's settings. {@code config/nm.yaml} explains each setting.
 *
 * @param file where the settings were read from
 * @param key reads the cluster's key, which may not exist yet when the settings are read
 * @param devices the ids of the devices, by kind; the devices count towards {@code capacity}
 * @param nodeServices each node service's own settings, by the service's name
 */
public record NodeManagerSettings(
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
    Map<String, List<String>> devices,
    Accounts.Rules users,
    Jdks jdks,
    Storage files,
    HealthChecks health,
    Map<String, Map<String, String>> nodeServices,
    DaemonVersion version) {
  private static final int MAX_DEVICES = 1024;
  private static final long PROXY_BYTES = 256 * Sizes.MIB;

  /**
   * The settings under {@code files}. {@code maxFileBytes} limits a download from a URL, and what
   * an archive unpacks to.
   */
  public record Storage(long maxCacheBytes, long maxFileBytes) {}

  /**
   * How containers are limited and stopped. {@code spareJvmBytes} and {@code proxyBytes} are no
   * part of the capacity.
   */
  public record Containers(
      boolean cgroups,
      @Nullable Path cgroupBase,
      boolean cpuCap,
      int maxProcesses,
      Duration stopGrace,
      PortRange ports,
      long maxLogBytes,
      long spareJvmBytes,
      long proxyBytes,
      SandboxSettings sandbox) {}

  public static NodeManagerSettings read(Path file) {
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
                "devices",
                "jdks",
                "users",
                "files",
                "health",
                "nodeServices",
                "maxFeatureLevel");
    List<InetSocketAddress> managers = resourceManagers(settings.at("resourceManagers"));
    Map<String, List<String>> devices = devices(settings);
    Containers containers = containers(settings.at("containers"), file);
    Accounts.Rules users = Accounts.Rules.read(settings.at("users"));
    Section files = settings.at("files").section("maxCache", "maxSize");
    return new NodeManagerSettings(
        file.toAbsolutePath().normalize(),
        settings.get("cluster", SettingTypes::name).orElse("weft"),
        settings
            .get("id", SettingTypes::name)
            .orElseGet(() -> settings.at("id").check(() -> SettingTypes.name(Network.hostName()))),
        settings.require("dataDir").as(TextFiles.pathBeside(file)),
        KeyFiles.in(
            file,
            settings,
            () -> settings.require("keyFile").as(TextFiles.pathBeside(file)),
            KeyFiles::read),
        managers,
        Network.read(
            settings.at("network"),
            Network.ANY_LOOPBACK_PORTS,
            () -> addressTowards(managers.get(0), settings.at("resourceManagers"))),
        capacity(settings, devices, containers.spareJvmBytes()),
        settings.get("rack", SettingTypes::name).orElse("default"),
        settings.at("labels").items().stream()
            .map(label -> label.as(SettingTypes::name))
            .distinct()
            .sorted()
            .toList(),
        containers,
        devices,
        users,
        Jdks.read(settings, file, users.dropsRoot()),
        new Storage(
            files.get("maxCache", Sizes::parse).orElse(10 * Sizes.GIB),
            files.get("maxSize", Sizes::parse).orElse(10 * Sizes.GIB)),
        HealthChecks.read(settings.at("health"), file),
        nodeServices(settings.at("nodeServices")),
        SettingTypes.version(settings));
  }

  private static Resources capacity(
      Section settings, Map<String, List<String>> devices, long spareJvmBytes) {
    Resources capacity = settings.resources(hostCapacity());
    if (capacity.memoryBytes() < 4 * Sizes.MIB) {
      throw settings.at("memory").refusal("a node needs at least 4 MiB; give a unit, as in 16GiB");
    }
    if (capacity.milliCpus() == 0) {
      throw settings.at("cpus").refusal("a node needs more than 0 cpus");
    }
    for (Map.Entry<String, List<String>> kind : devices.entrySet()) {
      Resources before = capacity;
      capacity =
          settings.at("devices").check(() -> before.with(kind.getKey(), kind.getValue().size()));
    }
    if (spareJvmBytes > capacity.memoryBytes() / 2) {
      throw settings
          .at("containers")
          .refusal(
              "spareJvmMemory may be at most half of the node's "
                  + Sizes.format(capacity.memoryBytes()));
    }
    return capacity.minus(Resources.of(spareJvmBytes, 0));
  }

  /** Each kind is a count or a list of ids. GPUs are devices under {@code resources} too. */
  private static Map<String, List<String>> devices(Section settings) {
    Map<String, List<String>> devices = new TreeMap<>();
    Resources counted = settings.resources(Resources.NONE);
    if (counted.count(Devices.GPU) > 0 && counted.count(Devices.GPU) <= MAX_DEVICES) {
      devices.put(Devices.GPU, indexes((int) counted.count(Devices.GPU)));
    }
    settings
        .at("devices")
        .entries()
        .forEach(
            (written, value) -> {
              String kind = written.strip().toLowerCase(Locale.ROOT);
              List<String> ids =
                  value.isText()
                      ? indexes(value.integer(0, MAX_DEVICES))
                      : value.items().stream().map(id -> id.as(SettingTypes::name)).toList();
              if (counted.count(kind) > 0
                  || devices.put(kind, ids) != null
                  || Set.copyOf(ids).size() < ids.size()) {
                throw value.refusal(
                    "name each kind once, here or under 'resources', and each of its ids once");
              }
            });
    return devices;
  }

  private static List<String> indexes(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toList();
  }

  private static Map<String, Map<String, String>> nodeServices(Value all) {
    Map<String, Map<String, String>> services = new TreeMap<>();
    all.entries()
        .forEach(
            (name, own) ->
                services.put(
                    name,
                    own.entries().entrySet().stream()
                        .collect(toMap(Map.Entry::getKey, each -> each.getValue().text()))));
    return services;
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

  private static Containers containers(Value value, Path file) {
    Section containers =
        value.section(
            "cgroups",
            "cgroupBase",
            "cpuCap",
            "maxProcesses",
            "stopGrace",
            "ports",
            "maxLog",
            "spareJvmMemory",
            "proxyMemory",
            "sandbox",
            "hide",
            "hostPaths",
            "deviceFiles");
    long maxLogBytes = containers.get("maxLog", Sizes::parse).orElse(256 * Sizes.MIB);
    if (maxLogBytes < Sizes.MIB) {
      throw containers.at("maxLog").refusal("must be at least 1 MiB; give a unit, as in 256MiB");
    }
    long proxyBytes = containers.get("proxyMemory", Sizes::parse).orElse(PROXY_BYTES);
    if (proxyBytes < PROXY_BYTES) {
      throw containers.at("proxyMemory").refusal("must be at least " + Sizes.format(PROXY_BYTES));
    }
    return new Containers(
        containers.flag("cgroups", true),
        containers
            .text("cgroupBase")
            .or(() -> Optional.ofNullable(System.getenv("WEFT_CGROUP_BASE")))
            .map(base -> Path.of("/", base).normalize())
            .orElse(null),
        containers.flag("cpuCap", false),
        containers.integer("maxProcesses", 1, 4_194_304, 4096),
        containers.get("stopGrace", Durations::parse).orElse(Duration.ofSeconds(5)),
        containers.get("ports", PortRange::parse).orElse(PortRange.DEFAULT),
        maxLogBytes,
        containers.get("spareJvmMemory", Sizes::parse).orElse(0L),
        proxyBytes,
        SandboxSettings.read(containers, file));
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
